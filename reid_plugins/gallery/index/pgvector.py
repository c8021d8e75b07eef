"""Templates as pgvector's half-precision vectors, so that no host keeps a copy on its disk.

The scan is exact. A graph index would have to be built anew after each erasure.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Floats, Integers
from ...contracts.template import unit_rows

WIDEST = 16_000
_INSERT = """INSERT INTO vectors SELECT id, %s, is_reference, unit FROM observations
    JOIN unnest(%s::integer[], %b) AS new (id, unit) USING (id)"""
_NEAREST = """SELECT observation_id FROM vectors WHERE cue = %s AND (is_reference OR %s)
    ORDER BY unit <#> %b LIMIT %s"""


def put(connection: sa.Connection, cue: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Of rows just added to `templates`. Which cues are vectors is not known to every writer."""
    rows = [row for row in rows if row["data"] and len(row["data"]) <= 4 * WIDEST]
    if rows:
        units = [_half(unit_rows(np.frombuffer(row["data"], "<f4"))) for row in rows]
        ids = [row["observation_id"] for row in rows]
        _prepared(connection).exec_driver_sql(_INSERT, (cue, ids, units))


def promote(connection: sa.Connection, ids: Sequence[int]) -> None:
    update = "UPDATE vectors SET is_reference = true WHERE observation_id = ANY(%s)"
    connection.exec_driver_sql(update, (list(ids),))


def nearest(
    connection: sa.Connection, cue: str, queries: Floats, count: int, sightings: bool
) -> list[Integers]:
    ask = _prepared(connection).exec_driver_sql
    found = (ask(_NEAREST, (cue, sightings, _half(query), count)) for query in unit_rows(queries))
    return [np.array(each.scalars().all(), int) for each in found]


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
