"""Writing output files: private to their owner, whole or not at all, and never over a gallery."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

from ..contracts.errors import ConfigError, ReidError, explain
from .files import FilePath
from .scratch import scratch_folder

WRITER_MARK = "written by reid-plugins"
"""The text in the metadata of our output files, by which a rerun may replace them."""


class Output:
    """A file that is written at `partial`, and takes the place of `path` only on `keep`."""

    def __init__(self, path: FilePath) -> None:
        self.path, self._stack = Path(path), ExitStack()
        check_target(path)
        # A pipe or a device, such as /dev/stdout, is written to. A link is written through.
        self._file = None if is_stream(path) else Path(os.path.realpath(path))
        with self.labelling_errors():
            if self._file:
                self._file.parent.mkdir(parents=True, exist_ok=True)
            folder = self._stack.enter_context(scratch_folder(self._file and self._file.parent))
        self.partial = folder / self.path.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def keep(self) -> None:
        check_target(self.path)
        with self.labelling_errors():
            with self.partial.open("r+b") as whole:
                if not self._file:
                    with self.path.open("wb") as stream:
                        return shutil.copyfileobj(whole, stream)
                if self._file.exists():
                    # Else a power cut could leave neither the old file nor the new.
                    os.fsync(whole.fileno())
            self.partial.chmod(0o600)
            self.partial.replace(self._file)
        return None

    @contextmanager
    def labelling_errors(self) -> Iterator[None]:
        """Turn each `OSError` inside into an error that names this file."""
        try:
            yield
        except OSError as error:
            raise ReidError(f"{self.path}: {explain(error)}") from None


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A path to write to, which becomes `path`, private to its owner, only if all goes well."""
    with Output(path) as output, output.labelling_errors():
        yield output.partial
        output.keep()


def write_private(path: FilePath, data: bytes) -> None:
    """Write a file whole or not at all, readable only by its owner."""
    with replacing(path) as partial:
        partial.write_bytes(data)


def check_target(path: FilePath) -> None:
    """Refuses a folder, a write-protected file, and any gallery with the files beside it."""
    if os.path.isdir(path):
        raise ConfigError(f"{os.fspath(path)} is a folder: name the file to write")
    real = os.path.realpath(path)
    if any(map(_is_database, {real, re.sub(r"(-journal|\.lock|\.index[/\\].*)$", "", real)})):
        raise ConfigError(
            f"{os.fspath(path)} is a gallery or another database, or part of one: "
            "choose another name"
        )
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise ConfigError(f"{os.fspath(path)} is write-protected: choose another name")


def is_stream(path: FilePath) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _is_database(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) < 16:
        return False
    # Through SQLite: opening and closing the file ourselves would drop this process's locks on it.
    try:
        address = f"{Path(path).as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
    return True
