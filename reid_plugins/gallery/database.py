"""Opening a gallery's database: its format, its transactions, and erasure."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from ..errors import ConfigError, GalleryError, explain
from . import schema

_WAIT_FOR_LOCK_SECONDS = 600
_ERASURE_PENDING = "erasure_pending"
# Alembic keeps the running migration in a global.
_migrating = threading.Lock()


class Database:
    def __init__(self, location: str | os.PathLike[str], create: bool) -> None:
        self.path = _sqlite_path(os.fspath(location))
        if create:
            self._create_private_file()
        elif not self.path.exists():
            raise ConfigError(f"{self.path}: no such gallery; `reid enroll` makes one")
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path.absolute())),
            connect_args={"timeout": _WAIT_FOR_LOCK_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _prepare_connection)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view."""
        with self._connection("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """All of it or none of it, one writer at a time."""
        with self._connection("BEGIN IMMEDIATE") as connection:
            connection.execute(schema.revision.update().values(number=schema.revision.c.number + 1))
            yield connection

    @contextmanager
    def erasing(self) -> Iterator[sa.Connection]:
        """A write after which the deleted bytes are gone from the file."""
        with self.writing() as connection:
            yield connection
            set_setting(connection, _ERASURE_PENDING, True)
        self._finish_erasure()

    @contextmanager
    def _connection(self, first_statement: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(first_statement)
                yield connection
        except SQLAlchemyError as error:
            raise GalleryError(f"{self.path}: {getattr(error, 'orig', error)}") from error

    def _finish_erasure(self) -> None:
        # secure_delete zeroes a deleted row, but not the stale copies that page splits leave.
        with self._connection("VACUUM"):
            pass
        with self._connection("BEGIN IMMEDIATE") as connection:
            set_setting(connection, _ERASURE_PENDING, None)

    def _create_private_file(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            pass
        except OSError as error:
            raise GalleryError(f"{self.path}: {explain(error)}") from None

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            is_current = self._format(connection) == schema.FORMAT_VERSION
            was_interrupted = is_current and get_setting(connection, _ERASURE_PENDING)
        if was_interrupted and os.access(self.path, os.W_OK):
            self._finish_erasure()
        if is_current:
            return
        from alembic import command
        from alembic.config import Config

        with _migrating, self._connection("BEGIN IMMEDIATE") as connection:
            if self._format(connection) is None:
                self.path.chmod(0o600)
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__package__}:migrations")
            command.upgrade(config, schema.FORMAT_VERSION)

    def _format(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        if schema.VERSION_TABLE not in tables:
            raise GalleryError(f"{self.path}: a database of another program, not a gallery")
        column = sa.table(schema.VERSION_TABLE, sa.column("version_num")).c.version_num
        version = str(connection.scalar(sa.select(column)))
        if not version.isdecimal() or int(version) > int(schema.FORMAT_VERSION):
            raise GalleryError(
                f"{self.path} has gallery format {version}, newer than this program's "
                f"({schema.FORMAT_VERSION}): upgrade reid-plugins"
            )
        return version


def get_setting(connection: sa.Connection, key: str) -> Any:
    return connection.scalar(sa.select(schema.settings.c.value).filter_by(key=key))


def set_setting(connection: sa.Connection, key: str, value: object) -> None:
    """None removes it."""
    connection.execute(schema.settings.delete().filter_by(key=key))
    if value is not None:
        connection.execute(schema.settings.insert().values(key=key, value=value))


def _sqlite_path(location: str) -> Path:
    scheme, is_url, _ = location.partition("://")
    if is_url and scheme != "sqlite":
        raise ConfigError(f"a gallery is a file path or a sqlite:/// URL, not a {scheme}:// URL")
    path = Path(location.removeprefix("sqlite:///")).expanduser()
    return path / "gallery.db" if path.is_dir() else path


def _prepare_connection(connection: Any, _: object) -> None:
    # The default rollback journal stays: a write-ahead log would hold on to erased pages.
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "cache_size = -32000"):
        connection.execute(f"PRAGMA {pragma}")
