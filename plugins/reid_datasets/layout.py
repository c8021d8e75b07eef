"""Finding a data set's files."""

import re
from pathlib import Path

from reid_plugins import InputError, list_folder


def root_with(path: Path, *parts: str) -> Path:
    """`path`, or the folder in it that an archive unpacks to, whichever holds `parts`."""
    for root in (path, *(Path(entry) for entry in list_folder(path) if entry.is_dir())):
        if all((root / part).exists() for part in parts):
            return root
    raise InputError(f"{path}: expected to find {' and '.join(parts)} here")


def matching(folder: Path, pattern: str) -> list[tuple[str, re.Match[str]]]:
    """The paths in a folder whose names fit, with the fields of each name."""
    fits = re.compile(pattern, re.IGNORECASE).fullmatch
    found = [(entry.path, fields) for entry in list_folder(folder) if (fields := fits(entry.name))]
    if not found:
        raise InputError(f"{folder}: no file here is named as this data set's are")
    return found
