"""Lists folders in natural order, and reads files of limited size."""

import os
import re

from ..contracts.errors import InputError, explain

_CLUTTER = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"})
_DIGITS = re.compile(r"([0-9]+)")
_MAX_BYTES = 400_000_000
FilePath = str | os.PathLike[str]


def natural_key(name: str) -> tuple[list[int | str], str]:
    """A sort key that puts 2 before 10."""
    parts = _DIGITS.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def list_folder(folder: str | os.PathLike[str]) -> list[os.DirEntry[str]]:
    """A folder's entries in natural order, without hidden files and file managers' clutter."""
    try:
        with os.scandir(folder) as entries:
            kept = [e for e in entries if e.name[0] != "." and e.name.lower() not in _CLUTTER]
    except OSError as error:
        raise InputError(f"{os.fspath(folder)}: {explain(error)}") from None
    return sorted(kept, key=lambda entry: natural_key(entry.name))


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def file_of(source: str) -> str:
    """The last part of a path. The folders above it may name other people, so are not stored."""
    return os.path.basename(source.rstrip("/\\")).encode(errors="replace").decode() or "/"


def read_bytes(path: FilePath, limit: int = _MAX_BYTES) -> bytes:
    """Read a whole file, or raise `InputError` if it is over `limit` bytes."""
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise InputError(f"over the limit of {limit // 10**6} MB")
            return file.readall()
    except OSError as error:
        raise InputError(explain(error)) from None
