"""Unit vectors in pgvector: scanned exactly while a cue has few, and then searched by HNSW.

A cue with a graph has a table of its own, which inherits from `vectors`, so that reading and
updating need not know of it. Its rows are all of one size. That lets an erasure overwrite the
places that they leave; rewriting the table would build the graph anew, which takes minutes.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Floats, Integers
from ...contracts.template import unit_rows
from ..backend import Columns, Query
from ..kinds import TemplateKind
from .partitions import note_deletions

WIDEST, WIDEST_IN_A_GRAPH = 16_000, 4000
_LINKS, _EF_CONSTRUCTION = 32, 100
# A search keeps four candidates for each result, within these bounds. pgvector sets the upper one.
_LEAST_EF, _MOST_EF = 400, 1000
# Each vector is in one of two graphs, since a graph that is filtered afterwards loses its recall.
# Blank rows, which have negative ids, are in neither.
_GRAPHS = {
    "references": "is_reference AND observation_id > 0",
    "sightings": "NOT is_reference AND observation_id > 0",
}
# PostgreSQL's bytes for a page's header and for each row's pointer, and its unit of free space.
_PAGE_HEADER, _POINTER, _GRAIN = 24, 4, 32
_COLUMNS = "observation_id, cue, is_reference, unit"


def add(connection: sa.Connection, cue: str, rows: Sequence[Columns]) -> None:
    # Every cue's, since not every writer knows which are compared by the cosine.
    for size in {len(row["data"]) // 4 for row in rows if 0 < len(row["data"] or "") <= 4 * WIDEST}:
        own = [row for row in rows if len(row["data"] or "") == 4 * size]
        units = [_half(unit_rows(np.frombuffer(row["data"], "<f4"))) for row in own]
        table = table if _exists(connection, table := _table_of(cue, size)) else "vectors"
        _prepared(connection).exec_driver_sql(
            f"""INSERT INTO {table} ({_COLUMNS}) SELECT id, %s, is_reference, new.unit
            FROM unnest(%s::integer[], %b) AS new (id, unit) JOIN observations USING (id)""",
            (cue, [row["observation_id"] for row in own], units),
        )


def nearest(connection: sa.Connection, query: Query) -> list[Integers]:
    run, size = _prepared(connection).exec_driver_sql, query.kind.size
    run(f"SET LOCAL hnsw.ef_search = {min(max(4 * query.how_many, _LEAST_EF), _MOST_EF):d}")

    def search(unit: Any, graph: str, is_exact: bool) -> Sequence[Any]:
        # Only a query with the graph's own cast can use it.
        distance = f"unit{'' if is_exact else f'::halfvec({size})'} <#> %b"
        return run(
            f"""SELECT {distance} AS distance, observation_id FROM vectors
            WHERE {_is_of(query.kind)} AND {_GRAPHS[graph]}
            ORDER BY distance LIMIT {query.how_many:d}""",
            (unit,),
        ).all()

    def best(vector: Floats) -> Integers:
        unit, found = _half(vector), list[Any]()
        for graph in _GRAPHS if query.sightings else ["references"]:
            rows = search(unit, graph, is_exact := 2 * query.how_many > _MOST_EF)
            # Deleted rows stay in a graph until it is vacuumed, and may crowd out the others.
            found += rows if is_exact or len(rows) == query.how_many else search(unit, graph, True)
        return np.array([id_ for _, id_ in sorted(found)[: query.how_many]], int)

    return [best(each) for each in unit_rows(query.vectors)]


def has_table(connection: sa.Connection, kind: TemplateKind) -> bool:
    return _exists(connection, _table_of(kind.cue, kind.size))


def move_to_a_table(connection: sa.Connection, kind: TemplateKind) -> None:
    """Nobody else may be using the gallery."""
    run, table = connection.exec_driver_sql, _table_of(kind.cue, kind.size)
    own = f"{_is_of(kind)} AND vector_dims(unit) = {kind.size}"
    # With the padding, free space for one row is never rounded down to less.
    padding = (-1 - _bytes_a_row(connection, "vectors", own)) % _GRAIN
    run(
        f"""CREATE TABLE {table} (padding text DEFAULT repeat(' ', {padding}), CHECK ({own}))
            INHERITS (vectors) WITH (toast_tuple_target = 8160);
        ALTER TABLE {table} ALTER unit SET STATISTICS 0;
        WITH moved AS (DELETE FROM ONLY vectors WHERE {own} RETURNING *)
            INSERT INTO {table} ({_COLUMNS}) SELECT * FROM moved;
        ALTER TABLE {table} ADD PRIMARY KEY (observation_id), ADD FOREIGN KEY (observation_id, cue)
            REFERENCES templates ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED"""
    )
    note_deletions(connection, table)


def missing_graphs(connection: sa.Connection, kind: TemplateKind) -> list[str]:
    """Also those whose building was interrupted."""
    is_valid = """SELECT indisvalid AND attstattarget = 0
        FROM pg_index JOIN pg_attribute ON attrelid = indexrelid WHERE attrelid = to_regclass(%s)"""
    table, run = _table_of(kind.cue, kind.size), connection.exec_driver_sql
    return [graph for graph in _GRAPHS if not run(is_valid, (f"{table}_{graph}",)).scalar()]


def build_graph(connection: sa.Connection, kind: TemplateKind, graph: str) -> None:
    """Outside a transaction. Others work on meanwhile, with exact scans."""
    run, table = connection.exec_driver_sql, _table_of(kind.cue, kind.size)
    index = f"{table}_{graph}"
    # A graph that outgrows this memory is built many times slower. Parallel workers would take it
    # as shared memory, of which containers have little.
    run("""SELECT set_config('max_parallel_maintenance_workers', '0', false),
        set_config('maintenance_work_mem', least(2 ^ 30, greatest(1024,
            pg_size_bytes(current_setting('effective_cache_size')) / 2048))::int::text, false)""")
    run(f"DROP INDEX CONCURRENTLY IF EXISTS {index}")
    run(
        f"""CREATE INDEX CONCURRENTLY {index} ON {table}
        USING hnsw ((unit::halfvec({kind.size})) halfvec_ip_ops)
        WITH (m = {_LINKS}, ef_construction = {_EF_CONSTRUCTION}) WHERE {_GRAPHS[graph]}"""
    )
    # The planner's statistics hold sample values, which erasure would not reach.
    run(f"ALTER INDEX {index} ALTER 1 SET STATISTICS 0")
    run(f"VACUUM (FREEZE, ANALYZE) {table}")


def clear(connection: sa.Connection, table: str) -> None:
    """Overwrite deleted vectors. Outside a transaction; it holds up nobody."""
    run = connection.exec_driver_sql
    # This zeroes them in the graphs, but in the table only frees their places.
    run(f"VACUUM (FREEZE, INDEX_CLEANUP ON) {table}")
    if not (size := _bytes_a_row(connection, table)):
        run(f"VACUUM FULL {table}")
        return
    block = "current_setting('block_size')::int"
    rows_a_page = f"(({block} - {_PAGE_HEADER}) / {size + _POINTER})"
    free = f"pg_relation_size('{table}') / {block} * {rows_a_page} - (SELECT count(*) FROM {table})"
    # Blank rows take every free place, and overwrite it although they are never committed.
    run("BEGIN")
    try:
        run(
            f"""INSERT INTO {table} ({_COLUMNS})
            SELECT -n, cue, false, array_fill(0, ARRAY[vector_dims(unit)])::halfvec
            FROM (SELECT * FROM {table} LIMIT 1) AS example, generate_series(1, {free}) AS n"""
        )
    finally:
        run("ROLLBACK")


def _bytes_a_row(connection: sa.Connection, table: str, where: str = "true") -> int:
    query = f"SELECT pg_column_size(v.*) FROM {table} AS v WHERE {where} LIMIT 1"
    return connection.exec_driver_sql(query).scalar() or 0


def _is_of(kind: TemplateKind) -> str:
    """Written out, so that even a prepared plan passes over the other cues' tables."""
    from psycopg.sql import quote

    return f"cue = {quote(kind.cue)}".replace("%", "%%")


def _table_of(cue: str, size: int) -> str:
    return f"vectors_{hashlib.sha256(cue.encode()).hexdigest()[:12]}_{size}"


def _exists(connection: sa.Connection, table: str) -> bool:
    return connection.exec_driver_sql("SELECT to_regclass(%s)::text", (table,)).scalar() is not None


def _half(vector: Floats) -> Any:
    from pgvector import HalfVector

    return HalfVector(vector)


def _prepared(connection: sa.Connection) -> sa.Connection:
    if not connection.info.get("pgvector"):
        from pgvector.psycopg import register_vector

        driver: Any = connection.connection.driver_connection
        register_vector(driver)
        connection.info["pgvector"] = True
    return connection
