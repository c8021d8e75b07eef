"""Splits a large gallery's tables by observation, so that an erasure rewrites only a few parts.

A trigger notes each partition that loses a row in the table `stale`, until it has been rewritten.
"""

import sqlalchemy as sa

# Every query pays for planning each partition, but `kept` is by far the largest and seldom read.
COUNTS = {"observations": 16, "templates": 16, "attributes": 16, "kept": 128}
_STALE = """CREATE TABLE stale (partition text, by xid8, PRIMARY KEY (partition, by));
CREATE FUNCTION note_stale() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT AS $$ BEGIN
    INSERT INTO stale VALUES (TG_TABLE_NAME, pg_current_xact_id()) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$"""
_FOREIGN_KEYS = """SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid)
    FROM pg_constraint
    WHERE contype = 'f' AND ARRAY[conrelid, confrelid] && %s::regclass[]::oid[]"""
# The statements that give a new table of the same name what `LIKE` leaves out or renames.
_TRAITS = """WITH t AS (SELECT %s::regclass AS t)
SELECT format('ALTER TABLE %%s ADD %%s', t, pg_get_constraintdef(oid))
    FROM t, pg_constraint WHERE conrelid = t AND contype = 'p'
UNION ALL SELECT pg_get_indexdef(indexrelid)
    FROM t, pg_index WHERE indrelid = t AND NOT indisprimary
UNION ALL SELECT format('ALTER TABLE %%s ALTER %%I SET STATISTICS 0', t, attname)
    FROM t, pg_attribute WHERE attrelid = t AND attnum > 0
    AND attstattarget = 0 AND NOT attisdropped
UNION ALL SELECT format('GRANT %%s ON %%s TO %%s', privilege_type, t,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM t, pg_class, aclexplode(relacl) WHERE oid = t"""


def is_split(connection: sa.Connection) -> bool:
    return bool(connection.exec_driver_sql("SELECT to_regclass('stale') IS NOT NULL").scalar())


def note_deletions(connection: sa.Connection, table: str) -> None:
    action = "FOR EACH ROW EXECUTE FUNCTION note_stale()"
    connection.exec_driver_sql(f"CREATE TRIGGER stale AFTER DELETE ON {table} {action}")


def stale_partitions(connection: sa.Connection) -> dict[str, list[str]]:
    """Each with the transactions that deleted from it."""
    query = "SELECT partition, array_agg(by::text) FROM stale GROUP BY partition"
    return dict(connection.exec_driver_sql(query).all())


def note_rewritten(connection: sa.Connection, partition: str, transactions: list[str]) -> None:
    delete = "DELETE FROM stale WHERE partition = %s AND by::text = ANY(%s)"
    connection.exec_driver_sql(delete, (partition, transactions))


def split(connection: sa.Connection) -> None:
    """Copy the tables into partitions. Nobody else may be using them."""
    run = connection.exec_driver_sql
    run(_STALE)
    keys = run(_FOREIGN_KEYS, (list(COUNTS),)).all()
    for table, name, _ in keys:
        run(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    run("ALTER SEQUENCE observations_id_seq OWNED BY NONE")
    for table, count in COUNTS.items():
        traits = run(_TRAITS, (table,)).scalars().all()
        by = "id" if table == "observations" else "observation_id"
        run(f"CREATE TABLE copied (LIKE {table} INCLUDING DEFAULTS) PARTITION BY HASH ({by})")
        for n in range(count):
            share = f"MODULUS {count}, REMAINDER {n}"
            run(f"CREATE TABLE {table}_{n} PARTITION OF copied FOR VALUES WITH ({share})")
        run(f"INSERT INTO copied SELECT * FROM {table}")
        run(f"DROP TABLE {table}; ALTER TABLE copied RENAME TO {table}")
        note_deletions(connection, table)
        for statement in (*traits, f"ANALYZE {table}"):
            run(statement)
    run("ALTER SEQUENCE observations_id_seq OWNED BY observations.id")
    for table, name, definition in keys:
        run(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
