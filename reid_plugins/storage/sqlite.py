"""The SQLite store: a gallery in one file, with its vector index in a folder beside it."""

import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from ..contracts.arrays import Integers
from ..contracts.errors import ConfigError, GalleryError, StoreError, explain
from ..io.output_checks import check_suffix
from ..io.scratch import scratch_folder
from .backend import Backend, Query
from .index.files import FileIndex, sweep
from .kinds import TemplateKind
from .settings import state_of

_WAIT_FOR_LOCK_SECONDS = 600
_SMALLEST_DATABASE_BYTES = 512
# A smaller file is rewritten in about the time that it takes to start a program.
_SCRUBBED_FROM_BYTES = 8_000_000


class Sqlite(Backend):
    begin_reading = begin_inspecting = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"
    # A table is altered by copying it, and dropping the old one must not cascade.
    begin_migrating = "PRAGMA foreign_keys = OFF", begin_writing

    def __init__(self, location: str, create: bool) -> None:
        path = Path(location.removeprefix("sqlite:///")).expanduser()
        path = path / "gallery.db" if path.is_dir() else path
        self.label, self.path = str(path), path.resolve()
        self.place, self.folder = str(self.path), self.path.parent
        self._indexes: dict[TemplateKind, FileIndex] = {}
        self.index_folder = self.path.with_name(f"{self.path.name}.index")
        self._copy: ExitStack | None = None
        if not os.path.exists(self.path):
            if not create:
                raise ConfigError(f"{self.label}: no such gallery; `reid enroll` makes one")
            check_suffix(path, "SQLite", "call a gallery NAME.db")
            self._create_blank_database()
        # SQLite would take it for a new database, and write over what a repair could use.
        if (size := self.path.stat().st_size) < _SMALLEST_DATABASE_BYTES:
            raise GalleryError(
                f"{self.label}: not a gallery, or a damaged one: it holds only {size} bytes. "
                "It is left as it is; restore a backup, or delete it to start anew"
            )
        self.connect(
            sa.URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _WAIT_FOR_LOCK_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        sa.event.listen(self.engine, "connect", _prepare_connection)

    @property
    def is_writable(self) -> bool:
        return not self._copy and all(os.access(p, os.W_OK) for p in (self.path, self.path.parent))

    def close(self) -> None:
        super().close()
        if self._copy:
            self._copy.close()

    def check_integrity(self, connection: sa.Connection) -> None:
        """A damaged backup could otherwise restore in part, or without end."""
        if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
            raise StoreError(f"{self.label}: the file is damaged ({str(verdict).splitlines()[-1]})")

    def initialise(self) -> None:
        self.path.chmod(0o600)
        shutil.rmtree(self.index_folder, ignore_errors=True)

    def private_copy(self) -> Self:
        stack = ExitStack()
        copy = type(self)(str(stack.enter_context(scratch_folder()) / "copy.db"), create=True)
        copy.label, copy._copy = self.label, stack
        with closing(sqlite3.connect(self.path)) as old, closing(sqlite3.connect(copy.path)) as new:
            old.backup(new)
        self.close()
        return copy

    @contextmanager
    def turn_to_rebuild(self, on_wait: Callable[[], None]) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(f"{self.path}.lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def rewrite(self, turn: AbstractContextManager[object]) -> bool:
        with turn:
            if self.path.stat().st_size < _SCRUBBED_FROM_BYTES or not _is_scrubbed(self.path):
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("VACUUM")
        return True

    def update_index(self, connection: sa.Connection, kind: TemplateKind) -> None:
        if self.is_writable:
            index = self._indexes.setdefault(kind, FileIndex(self.index_folder, kind))
            index.update(connection, state_of(connection).number)

    def sweep_index(self, connection: sa.Connection) -> None:
        if self.index_folder.exists():
            sweep(connection, self.index_folder)

    def nearest(self, connection: sa.Connection, query: Query) -> list[Integers] | None:
        self.update_index(connection, query.kind)
        return self._indexes[query.kind].nearest(*query[1:]) if self.is_writable else None

    def _create_blank_database(self) -> None:
        """Create the file whole, so that an empty one is never one that is being made."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with scratch_folder(self.path.parent) as folder:
                (blank := folder / "blank.db").touch(mode=0o600)
                with closing(sqlite3.connect(blank)) as connection:
                    connection.execute("PRAGMA user_version = 0")
                # A link never replaces what another process has just made, but FAT has none.
                with suppress(OSError):
                    os.link(blank, self.path)
                if not self.path.exists():
                    blank.rename(self.path)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{self.label}: {explain(error)}") from None


def _is_scrubbed(path: Path) -> bool:
    import subprocess

    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("scrub.py")), str(path)]
    with suppress(OSError):
        return not subprocess.run(command, capture_output=True, check=False).returncode
    return False


def _prepare_connection(connection: Any, _: object) -> None:
    # The default rollback journal stays: a write-ahead log would hold on to erased pages.
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "cache_size = -32000"):
        connection.execute(f"PRAGMA {pragma}")
