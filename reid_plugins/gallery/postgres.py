"""A gallery in a PostgreSQL database, for many writers and hosts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from ..errors import ConfigError
from ..extras import import_extra
from ..reading.addresses import without_secrets

_REWRITTEN = (
    *("people", "identities", "observations", "kept", "templates", "vectors"),
    *("reviews", "events", "cameras", "settings"),
)
_PASS_GATE = "LOCK revision IN ACCESS SHARE MODE"


class Postgres:
    # Every transaction passes one gate before it takes its snapshot, so that `rewrite`, which
    # shuts the gate, is sure that nobody can still see the deleted rows.
    begin_reading = f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PASS_GATE}"
    begin_writing = _PASS_GATE
    begin_looking = "SET TRANSACTION READ ONLY"
    begin_migrating = ("SELECT pg_advisory_xact_lock(hashtext('reid-plugins'))",)

    def __init__(self, location: str) -> None:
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
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            connect_args=settings,
            hide_parameters=True,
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

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def turn_to_rebuild(self, on_wait: Callable[[], None]) -> Iterator[None]:
        key = "hashtext('reid-plugins rebuild')"
        with self.engine.begin() as connection:
            if not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({key})").scalar():
                on_wait()
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({key})")
            yield

    def rewrite(self) -> None:
        # VACUUM frees a row's place without clearing it. CLUSTER copies the rest to new files,
        # and unlike VACUUM FULL it fails, instead of warning, for a role that may not.
        with self.engine.begin() as connection:
            connection.exec_driver_sql("LOCK revision IN ACCESS EXCLUSIVE MODE")
            for table in _REWRITTEN:
                connection.exec_driver_sql(f"CLUSTER {table} USING {table}_pkey")
