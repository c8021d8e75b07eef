"""Refuses a run's outputs, before its work begins, where writing them would destroy something."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from ..contracts.errors import ConfigError
from .files import FilePath
from .outputs import WRITER_MARK, check_target, is_stream

Format = Literal["CSV", "HTML", "PLY", "PNG", "SQLite", "video"]
Outputs = Iterable[tuple[FilePath | None, Format]]
"""The files that a run may write, each with its format. None stands for one that is not wanted."""
_SUFFIXES: dict[Format | None, str] = {
    "CSV": ".csv .txt",
    "HTML": ".html .htm",
    "PLY": ".ply",
    "PNG": ".png",
    "video": ".mp4 .mov .mkv .avi",
    None: ".tsv .xls .xlsx .ods .parquet .json .jsonl .xml .yaml .yml .sql .pdf .zip .gz .tar "
    ".jpg .jpeg .bmp .gif .svg .tif .tiff .webp .onnx",
}
_FORMAT_OF = {suffix: name for name, own in _SUFFIXES.items() for suffix in own.split()}
# Tables have no place for the mark, but their first line tells: visits, tracks, scores, MOT.
_OWN_TABLE = re.compile(
    rb"person,camera,start,end,|"
    rb"camera,frame,time,track,|probe,candidate,cue,score,|\d+,\d+(,-?\d+\.\d){4},1,-1,-1,-1\n"
)
# Pages from before the mark are known by their style sheet.
_OWN_PAGE = re.compile(rf"(?s)<!doctype html>.*({WRITER_MARK}|color: #1c2430;)".encode())
_PEEK_BYTES = 1 << 16


def check_outputs(
    outputs: Outputs, inputs: Iterable[FilePath | None] = (), *, named_by_user: bool = True
) -> None:
    """Raise `ConfigError` if writing these outputs would destroy an input or another's file.

    Each output is a path with its format. An input is a file, or a folder that stands for all that
    is in it. Another program's text is replaced only if the user named it; its other files never
    are.
    """
    wanted = [(Path(path), format_) for path, format_ in outputs if path]
    places = set()
    for path, _ in wanted:
        check_target(path)
        if (place := os.path.realpath(path)) in places and not is_stream(path):
            raise ConfigError(f"{path} is given for two outputs: choose another name")
        places.add(place)
    existing = {_file_id(path): path for path, _ in wanted if path.is_file()}
    for file, is_listed in _files_of(inputs) if existing else ():
        # A report or a table may lie in the folder that it is about.
        if (clash := existing.get(_file_id(file))) and (is_listed or not _is_own_text(clash)):
            raise ConfigError(f"{clash} is an input of this run: choose another name")
    for path, format_ in wanted:
        check_suffix(path, format_)
    # If an option's value is left out, the shell's next file takes its place, and is no input.
    for path in existing.values():
        is_text = b"\0" not in (ends := _ends_of(path))
        if not (named_by_user or _is_own_text(path) if is_text else WRITER_MARK.encode() in ends):
            raise ConfigError(
                f"{path} exists, and is no earlier output: choose another name, or delete it"
            )


def check_suffix(path: FilePath, format_: Format, advice: str = "choose another name") -> None:
    """Refuses a name that promises another format."""
    suffix = Path(path).suffix.lower()
    if _FORMAT_OF.get(suffix, format_) != format_:
        raise ConfigError(f"{os.fspath(path)} would hold {format_}, not {suffix}: {advice}")


def _files_of(inputs: Iterable[FilePath | None]) -> Iterator[tuple[FilePath, bool]]:
    """Each file, and whether it was listed itself rather than found in a folder."""
    visited = set()
    for each in filter(None, inputs):
        yield each, True
        for folder, folders, files in os.walk(each, followlinks=True):
            if _file_id(folder) in visited:
                folders.clear()
                continue
            visited.add(_file_id(folder))
            yield from ((os.path.join(folder, file), False) for file in files)


def _file_id(path: FilePath) -> tuple[int, int] | None:
    """The same through any link."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _is_own_text(path: Path) -> bool:
    ends = _ends_of(path)
    return not ends or bool(_OWN_TABLE.match(ends) or _OWN_PAGE.match(ends))


def _ends_of(path: Path) -> bytes:
    """Containers keep their metadata at the start or at the end."""
    with path.open("rb") as file:
        start = file.read(_PEEK_BYTES)
        file.seek(max(len(start), path.stat().st_size - _PEEK_BYTES))
        return start + file.read()
