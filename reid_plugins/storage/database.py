"""Opening a gallery's database: its format, its transactions, and erasure."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from ..contracts.errors import ConfigError, GalleryError, StoreError, explain
from . import schema
from .backend import Backend
from .erasing import erase_people
from .kinds import template_kinds
from .postgres.store import Postgres
from .schema import revision
from .settings import state_of
from .sqlite import Sqlite

log = logging.getLogger(__name__)
# A rewrite holds up work, so routine erasures leave a slow one this many times as long to rest.
_SLOW_REWRITE_SECONDS, _REST = 1.0, 50
_RETRY_SECONDS = 60
# Alembic keeps the running migration in a global.
_migrating = threading.Lock()
BACKENDS: dict[str, Callable[[str, bool], Backend]] = {
    "sqlite": Sqlite,
    "postgres": Postgres,
    "postgresql": Postgres,
}
"""Each store, by the scheme of its addresses. A plain path is SQLite."""


class Database:
    """An open gallery database, migrated to the current format, with its transactions."""

    def __init__(
        self, location: str | os.PathLike[str], create: bool, *, only_read: bool = False
    ) -> None:
        self.backend = _backend(os.fspath(location), create)
        self.label = self.backend.label
        # The database orders writers too, but SQLite has them poll, which is slow and unfair.
        self._writer, self._rewriter = threading.RLock(), threading.Lock()
        self._may_reorganise = True
        try:
            self._bring_up_to_date(create, only_read)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.backend.close()

    @property
    def is_writable(self) -> bool:
        with self.labelling_errors():
            return self.backend.is_writable

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one consistent state."""
        with self._connection(self.backend.begin_reading) as connection:
            yield connection

    @contextmanager
    def writing(self, *, affects_matching: bool = True) -> Iterator[sa.Connection]:
        """A transaction that writes all or nothing, one writer at a time."""
        # It follows the clock, so that a restored backup never repeats a number.
        number, now = revision.c.number, sa.literal(time.time_ns() // 1000, sa.BigInteger)
        raised = sa.case((number < now, now), else_=number + 1) if affects_matching else number
        with self._writer, self._connection(self.backend.begin_writing) as connection:
            connection.execute(revision.update().values(number=raised))
            yield connection

    @contextmanager
    def erasing(self, *, routine: bool = False) -> Iterator[sa.Connection]:
        """A write after which the deleted bytes are gone from the files.

        After a `routine` one, a gallery that is slow to rewrite may put that off.
        """
        with self.writing() as connection:
            yield connection
            state = state_of(connection)
            due = state.rests_until if routine and state.rewrite_due != 0 else 0
            connection.execute(revision.update().values(erased=state.number, rewrite_due=due))
        try:
            self._sweep()
            self._rewrite_if_due()
        except StoreError as error:
            raise StoreError(
                f"{error}. The rows are deleted, but old copies of their bytes stay until the "
                "gallery is next used with that mended"
            ) from error

    @contextmanager
    def rebuilding(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """Let one process at a time rebuild templates. It holds up no other work."""
        with self.labelling_errors(), self.backend.turn_to_rebuild(on_wait):
            yield

    def work_on_a_copy(self) -> bool:
        """Send all further changes to a private copy, if the store can make one. Says if it did."""
        with self.labelling_errors():
            copy = self.backend.private_copy()
        self.backend = copy or self.backend
        return copy is not None

    def expire(self) -> None:
        """Erases the anonymous people whose time is up."""
        is_due = schema.people.c.expires <= time.time()
        with self.reading() as connection:
            due = connection.scalar(sa.select(schema.people.c.id).where(is_due).limit(1))
        if due is not None and self.is_writable:
            with self.erasing(routine=True) as connection:
                erasure = erase_people(connection, is_due)
            if erasure.anonymous:
                log.warning("%s: erased what had expired: %s", self.label, erasure)

    def finish_erasures(self) -> None:
        """Finish erasures that were put off or interrupted. A failure is only logged."""
        try:
            self._rewrite_if_due(sweep_first=True)
        except StoreError as error:
            log.warning("an erasure is not finished: %s", error)

    def reorganise(self, cues: Collection[str]) -> None:
        """Fit the store to its size, given the vector cues. After a failure it is left as it is."""
        if not self._may_reorganise or not self.is_writable:
            return
        with self.reading() as connection:
            kinds = [each for each in template_kinds(connection) if each.cue in cues]
        try:
            with self.labelling_errors():
                self.backend.reorganise(kinds)
        except StoreError as error:
            self._may_reorganise = False
            log.warning("searching and erasing stay slow: %s", error)

    def _rewrite_if_due(self, sweep_first: bool = False) -> None:
        if self._due() is None or not self.is_writable:
            return
        with self._rewriter:
            # Erasures that waited here together share one rewrite.
            if (erased := self._due()) is None:
                return
            if sweep_first:
                self._sweep()
            began = time.time()
            with self.labelling_errors():
                is_cleared = self.backend.rewrite(self._writer)
            took = time.time() - began
            rests_until = began + _REST * took if took > _SLOW_REWRITE_SECONDS else 0
            due = None if is_cleared else time.time() + _RETRY_SECONDS
            with self.writing(affects_matching=False) as connection:
                done = revision.update().filter_by(erased=erased)
                connection.execute(done.values(rewrite_due=due, rests_until=rests_until))
        if not is_cleared:
            log.warning(
                "%s: the rows are deleted, but an open transaction keeps copies of their bytes; "
                "they are cleared when the gallery is used after it has ended",
                self.label,
            )

    def _due(self) -> int | None:
        """The last erasure, if it is time to rewrite."""
        with self.reading() as connection:
            state = state_of(connection)
        is_due = state.rewrite_due is not None and state.rewrite_due <= time.time()
        return state.erased if is_due else None

    def _sweep(self) -> None:
        with self.reading() as connection:
            self.backend.sweep_index(connection)

    @contextmanager
    def _connection(self, *first_statements: str) -> Iterator[sa.Connection]:
        with self.labelling_errors(), self.backend.engine.begin() as connection:
            for statement in first_statements:
                connection.exec_driver_sql(statement)
            yield connection

    @contextmanager
    def labelling_errors(self) -> Iterator[None]:
        """Turn database and disk errors inside into a `StoreError` that names the gallery."""
        try:
            yield
        except SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).partition("\nDETAIL")[0]
            cause = cause.replace("database disk image is malformed", "the file is damaged")
            raise StoreError(f"{self.label}: {' '.join(cause.split())}") from error
        except UnicodeDecodeError:
            raise StoreError(f"{self.label}: the database is damaged") from None
        except OSError as error:
            raise StoreError(f"{error.filename or self.label}: {explain(error)}") from error

    def _bring_up_to_date(self, create: bool, only_read: bool) -> None:
        with self._connection(self.backend.begin_inspecting) as connection:
            found = self._format(connection)
            if only_read:
                self.backend.check_integrity(connection)
        if found == schema.FORMAT_VERSION:
            return
        if found is None and not (create or self.backend.folder):
            raise ConfigError(f"{self.label}: holds no gallery; `reid enroll` makes one")
        if self.backend.folder and (only_read or not self.is_writable):
            self.work_on_a_copy()
        from alembic import command
        from alembic.config import Config

        with _migrating, self._connection(*self.backend.begin_migrating) as connection:
            if self._format(connection) is None:
                self.backend.initialise()
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__package__}:migrations")
            command.upgrade(config, schema.FORMAT_VERSION)
        # The connection that migrated has other settings.
        self.backend.engine.dispose()

    def _format(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        if schema.VERSION_TABLE not in tables:
            raise GalleryError(f"{self.label}: a database of another program, not a gallery")
        column = sa.table(schema.VERSION_TABLE, sa.column("version_num")).c.version_num
        version = str(connection.scalar(sa.select(column)))
        if not version.isdecimal() or int(version) > int(schema.FORMAT_VERSION):
            raise GalleryError(
                f"{self.label} has gallery format {version}, newer than this program's "
                f"({schema.FORMAT_VERSION}): upgrade reid-plugins"
            )
        return version


def _backend(location: str, create: bool) -> Backend:
    scheme, is_url, _ = location.partition("://")
    if not is_url and (mistyped := re.match(r"(postgres(ql)?|sqlite):", location)):
        # Else a folder would be made, with the password in its name.
        raise ConfigError(f"a gallery's address starts with {mistyped[0]}//")
    if not (backend := BACKENDS.get(scheme.removesuffix("+psycopg") if is_url else "sqlite")):
        raise ConfigError(f"a gallery is a file or a postgresql:// address, not {scheme}://")
    return backend(location, create)
