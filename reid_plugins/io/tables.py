"""Reads text and CSV as spreadsheets save them, and writes CSV that is safe to open in one."""

import csv
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.errors import InputError
from .files import FilePath, read_bytes

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LAST_HEADER_ROW = 10
ACTIVE = tuple("=+-@\t\r'")
"""A spreadsheet runs text that starts so; an apostrophe before it keeps it text."""


def read_text(path: FilePath, limit: int = 200_000_000) -> str:
    """Read a UTF-8 file, with or without a byte order mark."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("not text in UTF-8: save it in that encoding")
    return text


def read_rows(path: FilePath) -> list[tuple[int, list[str]]]:
    """Read a table's rows, each with its line number, parted by , or ; or tabs or spaces."""
    return list(iter_rows(path))


def iter_rows(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """Like `read_rows`, but one row at a time, which takes far less memory."""
    lines = (each[0] for each in _LINE.finditer(read_text(path)))
    head = list(itertools.islice(lines, 2 * _LAST_HEADER_ROW))
    plain = [line.strip() for line in head if not line.startswith("#")]
    first = next((line for line in plain if sum(map(line.count, "\t;,")) >= 3), "".join(plain))
    usual = " " if any(len(line.split()) > 5 for line in plain[-1:]) else ","
    delimiter = next((each for each in "\t;," if each in first), usual)
    if delimiter == " ":
        head, lines = [line.strip() for line in head], (line.strip() for line in lines)
    reader = csv.reader(itertools.chain(head, lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if "".join(row).strip() and (len(row) > 3 or not row[0].startswith(("#", "sep="))):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def read_columns(
    path: FilePath, required: Sequence[str], optional: Sequence[str] = ()
) -> tuple[dict[str, list[str]], list[int]]:
    """Read a table's columns by the names in its header, and each row's line number."""
    rows, header = iter_rows(path), list[str]()
    # A title may stand above the header.
    for _, row in itertools.islice(rows, _LAST_HEADER_ROW):
        if set(cells := [cell.strip().lower() for cell in row]) & set(required):
            header = cells
            break
    if missing := [name for name in required if header.count(name) != 1]:
        raise InputError(
            f"the header must name {', '.join(required)} once each: see '{missing[0]}'"
        )
    wanted = {name: header.index(name) for name in (*required, *optional) if name in header}
    table: dict[str, list[str]] = {name: [] for name in wanted}
    needed, lines = max(wanted.values()) + 1, []
    # Names repeat, and one copy of each saves most of the memory.
    shared = functools.lru_cache(4096)(str)
    for line, row in rows:
        if len(row) < needed or "".join(row[len(header) :]).strip():
            raise InputError(f"line {line} has {len(row)} fields, but the header {len(header)}")
        lines.append(line)
        for name, at in wanted.items():
            table[name].append(shared(row[at]))
    if not lines:
        raise InputError("there is a header, but no rows")
    return table, lines


def to_numbers(name: str, cells: Sequence[str], lines: Sequence[int]) -> Floats:
    """Parse a column's cells, with a decimal point or comma. An empty cell is NaN."""
    values = []
    for cell, line in zip(cells, lines, strict=True):
        try:
            values.append(float(cell.replace(",", ".").replace("−", "-").strip() or "nan"))
        except ValueError:
            raise InputError(f"line {line}: {name} is '{cell[:40]}', not a number") from None
    return np.array(values)


def as_text(text: str) -> str:
    return f"'{text}" if text.startswith(ACTIVE) else text


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield csv.writer(file)
