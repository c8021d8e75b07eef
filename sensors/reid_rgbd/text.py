"""Small text files that sensors read whole."""

import json
from pathlib import Path
from typing import Any

from reid_plugins import InputError, read_bytes


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, 10_000_000))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid JSON: {error}") from None


def head_of(path: Path, size: int = 4096) -> bytes:
    """The start of a file in lower case, without the zero bytes that UTF-16 would put in it."""
    with path.open("rb") as file:
        return file.read(size).replace(b"\0", b"").lower()
