"""Finds the unfinished files of a gallery's killed processes, which may hold anyone in it."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from ..contracts.errors import StoreError
from ..io.scratch import SHORT_TEMP, remove_abandoned, scratch_folder
from .database import Database
from .schema import settings
from .settings import set_setting

WRITING = "writing "
"""How the keys start of the settings that say where a process is writing."""


@contextmanager
def writing_in(database: Database, folder: str | os.PathLike[str]) -> Iterator[None]:
    """While this lasts, the gallery knows of `folder`; after a kill, it looks there."""
    if not database.is_writable:
        yield
        return
    with ExitStack() as stack:
        with database.labelling_errors():
            os.makedirs(folder, exist_ok=True)
            marker = stack.enter_context(scratch_folder(folder))
        key = f"{_key_start()}{marker.parent.name}"
        _put(database, key, os.fspath(marker.parent))
        try:
            yield
        finally:
            _put(database, key, None)


def remove_leftovers(database: Database) -> None:
    """In the temporary folder, beside the gallery, and wherever its processes were writing."""
    with database.reading() as connection:
        own = sa.select(settings).where(settings.c.key.startswith(_key_start(), autoescape=True))
        markers = {row.key: Path(row.value) for row in connection.execute(own)}
    usual = tempfile.gettempdir(), SHORT_TEMP, database.backend.folder
    for folder in filter(None, {*usual, *(each.parent for each in markers.values())}):
        remove_abandoned(folder)
    for key, marker in markers.items():
        # A folder that is missing may be on a disk that is not mounted just now.
        is_done = os.path.isdir(marker.parent) and os.access(marker.parent, os.X_OK)
        if is_done and not os.path.exists(marker) and database.is_writable:
            _put(database, key, None)


def _key_start() -> str:
    return f"{WRITING}{socket.gethostname()} "


def _put(database: Database, key: str, value: str | None) -> None:
    # A gallery on a full disk must still be read and exported.
    with suppress(StoreError), database.writing(affects_matching=False) as connection:
        set_setting(connection, key, value)
