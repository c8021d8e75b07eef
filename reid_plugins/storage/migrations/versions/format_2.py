"""Format 2: what large galleries, reviews and the service need."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"
_Revision = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _key(name: str, table: str, nullable: bool = False) -> sa.Column[int]:
    target = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, target, nullable=nullable, index=True)


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        _upgrade_postgres()
    op.add_column("revision", sa.Column("erased", _Revision, nullable=False, server_default="0"))
    op.add_column("revision", sa.Column("rewrite_due", sa.Double))
    op.add_column(
        "revision", sa.Column("rests_until", sa.Double, nullable=False, server_default="0")
    )
    interrupted = "FROM settings WHERE key = 'erasure_pending'"
    op.execute(f"UPDATE revision SET rewrite_due = 0 WHERE EXISTS (SELECT 1 {interrupted})")
    op.execute(f"DELETE {interrupted}")

    op.add_column("templates", sa.Column("written", _Revision, server_default="0"))
    op.execute("UPDATE templates SET written = NULL WHERE data IS NULL")
    op.create_index(
        "ix_templates_written", "templates", ["fingerprint", "cue", "written", "observation_id"]
    )
    op.create_index(
        "ix_observations_references",
        "observations",
        ["digest"],
        sqlite_where=sa.text("is_reference = 1"),
        postgresql_where=sa.text("is_reference"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer, primary_key=True),
        _key("observation_id", "observations"),
        _key("person_id", "people"),
        sa.Column("evidence", sa.Double, nullable=False),
        sa.Column("cues", sa.JSON, nullable=False),
        sa.Column("is_same", sa.Boolean),
    )
    op.create_table(
        "events",
        sa.Column("id", _Revision, primary_key=True),
        _key("person_id", "people", nullable=True),
        sa.Column("stored", sa.Double, nullable=False, index=True),
        sa.Column("data", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audit",
        sa.Column("id", _Revision, primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("person", sa.Integer, index=True),
        sa.Column("outcome", sa.Text, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("made", sa.Double, nullable=False),
    )


def _upgrade_postgres() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.execute("ALTER TABLE revision ALTER number TYPE bigint")
    # The order of SQLite, whatever the server's language.
    op.execute('ALTER TABLE people ALTER name TYPE text COLLATE "C"')
    op.execute('ALTER TABLE observations ALTER digest TYPE text COLLATE "C"')
    op.execute(
        """CREATE TABLE vectors (
            observation_id integer, cue text, is_reference boolean NOT NULL, unit halfvec NOT NULL,
            PRIMARY KEY (observation_id, cue),
            FOREIGN KEY (observation_id, cue) REFERENCES templates ON DELETE CASCADE)"""
    )
    # The planner's statistics hold sample values, which erasure would not reach.
    for column in ("people name", "observations source", "templates data", "kept data"):
        op.execute("ALTER TABLE {} ALTER {} SET STATISTICS 0".format(*column.split()))
    op.execute("ALTER TABLE vectors ALTER unit SET STATISTICS 0")
