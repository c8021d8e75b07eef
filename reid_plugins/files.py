"""Writing files that hold people's data."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import ReidError, explain


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, which becomes `path`, private to its owner, only if all goes well."""
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            partial = Path(folder, target.name)
            yield partial
            partial.chmod(0o600)
            partial.replace(target)
    except OSError as error:
        raise ReidError(f"{target}: {explain(error)}") from None


def write_private(path: str | os.PathLike[str], data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def open_private(path: str | os.PathLike[str]) -> BinaryIO:
    """For what is written as it happens, and is worth having even if cut short."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))
