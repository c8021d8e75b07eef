"""The PostgreSQL store, for many writers and hosts, with pgvector as its vector index."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import sqlalchemy as sa

from ..contracts.arrays import Floats, Integers
from ..contracts.errors import ConfigError
from ..contracts.template import unit_rows
from ..host.extras import import_extra
from ..io.addresses import without_secrets
from .backend import Backend, Columns, Query

_REWRITTEN = (
    *("people", "identities", "observations", "kept", "templates", "vectors"),
    *("reviews", "events", "cameras", "settings", "attributes", "merges"),
)
_PASS_GATE = "LOCK revision IN ACCESS SHARE MODE"
_WIDEST, _PATIENCE_SECONDS = 16_000, 5
_NEXT_TRANSACTION = "SELECT xid(pg_snapshot_xmax(pg_current_snapshot()))::text"
_IS_ANY_OLDER = """SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND (
    age(backend_xid) > age(%(now)s::xid)
    OR datname = current_database() AND age(backend_xmin) > age(%(now)s::xid)))"""
_INSERT = """INSERT INTO vectors SELECT id, %s, is_reference, unit FROM observations
    JOIN unnest(%s::integer[], %b) AS new (id, unit) USING (id)"""
_NEAREST = """SELECT observation_id FROM vectors WHERE cue = %s AND (is_reference OR %s)
    ORDER BY unit <#> %b LIMIT %s"""


class Postgres(Backend):
    # Every transaction passes one gate before it takes its snapshot, so that `rewrite`, which
    # shuts the gate, is sure that nobody can still see the deleted rows.
    begin_reading = f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PASS_GATE}"
    begin_writing = _PASS_GATE
    begin_inspecting = "SET TRANSACTION READ ONLY"
    begin_migrating = ("SELECT pg_advisory_xact_lock(hashtext('reid-plugins'))",)

    def __init__(self, location: str, create: bool) -> None:
        psycopg = import_extra("psycopg", "postgres")
        self.label = self.place = without_secrets(location)
        try:
            settings = {"connect_timeout": 10} | psycopg.conninfo.conninfo_to_dict(
                "postgresql://" + location.partition("://")[2]
            )
        except psycopg.Error:
            raise ConfigError(
                f"{self.label}: not an address like postgresql://user:password@host:5432/database"
            ) from None
        self.connect(
            "postgresql+psycopg://",
            connect_args=settings,
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=24,
            pool_timeout=600,
        )

    @property
    def is_writable(self) -> bool:
        may = "SELECT has_table_privilege('revision', 'UPDATE') AND NOT pg_is_in_recovery()"
        with self.engine.connect() as connection:
            return bool(connection.exec_driver_sql(may).scalar())

    @contextmanager
    def turn_to_rebuild(self, on_wait: Callable[[], None]) -> Iterator[None]:
        key = "hashtext('reid-plugins rebuild')"
        with self.engine.begin() as connection:
            if not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({key})").scalar():
                on_wait()
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({key})")
            yield

    def rewrite(self) -> bool:
        if not self._older_transactions_end():
            return False
        # VACUUM frees a row's place without clearing it. CLUSTER copies the rest to new files,
        # and unlike VACUUM FULL it fails, instead of warning, for a role that may not.
        with self.engine.begin() as connection:
            connection.exec_driver_sql("LOCK revision IN ACCESS EXCLUSIVE MODE")
            for table in _REWRITTEN:
                connection.exec_driver_sql(f"CLUSTER {table} USING {table}_pkey")
        return True

    def _older_transactions_end(self) -> bool:
        """Wait for them, in any database: CLUSTER would copy deleted rows for their sake."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self.engine.connect() as connection:
            now = {"now": connection.exec_driver_sql(_NEXT_TRANSACTION).scalar()}
            while True:
                # The server shows a transaction the same activity throughout.
                connection.rollback()
                if not connection.exec_driver_sql(_IS_ANY_OLDER, now).scalar():
                    return True
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.02)

    def index_templates(self, connection: sa.Connection, cue: str, rows: Sequence[Columns]) -> None:
        # Every cue's, since not every writer knows which are compared by the cosine.
        if rows := [row for row in rows if row["data"] and len(row["data"]) <= 4 * _WIDEST]:
            units = [_half(unit_rows(np.frombuffer(row["data"], "<f4"))) for row in rows]
            ids = [row["observation_id"] for row in rows]
            _prepared(connection).exec_driver_sql(_INSERT, (cue, ids, units))

    def index_references(self, connection: sa.Connection, ids: Sequence[int]) -> None:
        update = "UPDATE vectors SET is_reference = true WHERE observation_id = ANY(%s)"
        connection.exec_driver_sql(update, (list(ids),))

    def nearest(self, connection: sa.Connection, query: Query) -> list[Integers] | None:
        # An exact scan: a graph index would have to be built anew after each erasure.
        if query.kind.size > _WIDEST:
            return None
        ask, cue = _prepared(connection).exec_driver_sql, query.kind.cue
        asked = ((cue, query.sightings, _half(v), query.how_many) for v in unit_rows(query.vectors))
        return [np.array(ask(_NEAREST, each).scalars().all(), int) for each in asked]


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
