"""Connecting to PostgreSQL, its locks, and the order of the steps of an erasure."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ProgrammingError

from ...contracts.arrays import Integers
from ...contracts.errors import ConfigError
from ...host.extras import import_extra
from ...io.addresses import without_secrets
from ..backend import Backend, Columns, Query
from ..kinds import TemplateKind, is_of
from ..schema import observations, templates
from . import partitions, vectors

log = logging.getLogger(__name__)
LARGE_FROM = 50_000
"""Rows, from which an exact scan takes 10 ms and rewriting the tables a second."""
_REWRITTEN = (
    *("people", "identities", "observations", "kept", "templates", "vectors"),
    *("reviews", "events", "cameras", "settings", "attributes", "merges"),
)
_PASS_GATE = "LOCK revision IN ACCESS SHARE MODE"
_PATIENCE_SECONDS, _TURN_SECONDS = 5, 0.1
_NEXT_TRANSACTION = "SELECT xid(pg_snapshot_xmax(pg_current_snapshot()))::text"
_IS_ANY_OLDER = """SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid <> pg_backend_pid()
    AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum) AND (
    age(backend_xid) > age(%(now)s::xid)
    OR datname = current_database() AND age(backend_xmin) > age(%(now)s::xid)))"""
_AS_THE_OWNER = """SELECT set_config('role', pg_get_userbyid(relowner), true)
    FROM pg_class WHERE oid = 'revision'::regclass"""


class Postgres(Backend):
    # Every transaction passes one gate before it takes its snapshot, so that whoever shuts the
    # gate may move rows and replace tables.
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

    def rewrite(self, turn: AbstractContextManager[object]) -> bool:
        with self.engine.begin() as connection:
            is_split = partitions.is_split(connection)
            stale = partitions.stale_partitions(connection) if is_split else {}
        if not self._older_transactions_end():
            return False
        graphed = [each for each in stale if each.startswith("vectors")]
        waiting = [each for each in _REWRITTEN if not (is_split and each in partitions.COUNTS)]
        waiting += stale.keys() - graphed
        while waiting:
            # VACUUM frees a row's place without clearing it. CLUSTER copies the rest to new files,
            # and unlike VACUUM FULL it fails, instead of warning, for a role that may not.
            with self._alone() as connection:
                until = time.monotonic() + _TURN_SECONDS
                while waiting and time.monotonic() < until:
                    table = waiting.pop()
                    connection.exec_driver_sql(f"CLUSTER {table} USING {table}_pkey")
            time.sleep(_TURN_SECONDS if waiting else 0)
        with self._outside_a_transaction() as connection:
            for table in graphed:
                vectors.clear(connection, table)
            # If the role may not, overwritten pages reach the disk at the server's next one.
            with suppress(ProgrammingError):
                if graphed:
                    connection.exec_driver_sql("CHECKPOINT")
            for table, transactions in stale.items():
                partitions.note_rewritten(connection, table, transactions)
        return True

    def reorganise(self, kinds: Sequence[TemplateKind]) -> None:
        with self._outside_a_transaction() as connection:
            run = connection.exec_driver_sql
            if not _has_many(connection, sa.select(observations.c.id)):
                return
            if not run("SELECT pg_try_advisory_lock(hashtext('reid-plugins graph'))").scalar():
                return
            try:
                if not partitions.is_split(connection):
                    log.warning("%s has grown large: splitting its tables, once", self.label)
                    with self._alone(_AS_THE_OWNER) as alone:
                        partitions.split(alone)
                for kind in (each for each in kinds if each.size <= vectors.WIDEST_IN_A_GRAPH):
                    self._give_graphs(connection, kind)
            finally:
                # Closing it frees the lock, and forgets the settings.
                connection.invalidate()

    def _give_graphs(self, connection: sa.Connection, kind: TemplateKind) -> None:
        missing = vectors.missing_graphs(connection, kind)
        if not missing or not _has_many(connection, sa.select(templates.c.cue).where(is_of(kind))):
            return
        log.warning("%s: indexing its '%s' templates, once", self.label, kind.cue)
        if not vectors.has_table(connection, kind):
            with self._alone(_AS_THE_OWNER) as alone:
                vectors.move_to_a_table(alone, kind)
            with self._alone() as alone:
                alone.exec_driver_sql("CLUSTER vectors USING vectors_pkey")
        for graph in missing:
            vectors.build_graph(connection, kind, graph)

    @contextmanager
    def _alone(self, *first_statements: str) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            for statement in (*first_statements, "LOCK revision IN ACCESS EXCLUSIVE MODE"):
                connection.exec_driver_sql(statement)
            yield connection

    def _outside_a_transaction(self) -> sa.Connection:
        return self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")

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
        vectors.add(connection, cue, rows)

    def index_references(self, connection: sa.Connection, ids: Sequence[int]) -> None:
        update = "UPDATE vectors SET is_reference = true WHERE observation_id = ANY(%s)"
        connection.exec_driver_sql(update, (list(ids),))

    def nearest(self, connection: sa.Connection, query: Query) -> list[Integers] | None:
        return vectors.nearest(connection, query) if query.kind.size <= vectors.WIDEST else None


def _has_many(connection: sa.Connection, rows: sa.Select[Any]) -> bool:
    return connection.execute(rows.offset(LARGE_FROM).limit(1)).first() is not None
