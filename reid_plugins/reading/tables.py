"""Text files, and CSV as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from ..contracts.arrays import Floats
from ..errors import InputError
from .images import FilePath, read_bytes


def read_text(path: FilePath, limit: int = 200_000_000) -> str:
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("not text in UTF-8: save it in that encoding")
    return text


def read_rows(path: FilePath) -> list[tuple[int, list[str]]]:
    """Each row that is no comment, with its line number. Commas, semicolons or tabs part it."""
    text = read_text(path)
    lines = (line for line in io.StringIO(text, newline=None) if line.strip())
    first = next((line for line in lines if not line.startswith("#")), "")
    delimiter = next((each for each in "\t;" if each in first.strip()), ",")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [(n, row) for n, row in rows if len(row) > 3 or not row[0].startswith(("#", "sep="))]


def read_columns(
    path: FilePath, required: Sequence[str], optional: Sequence[str] = ()
) -> tuple[dict[str, list[str]], list[int]]:
    """The cells of each column that the header names, and each row's line number."""
    rows = read_rows(path)
    header = [cell.strip().lower() for cell in rows[0][1]] if rows else []
    if missing := [name for name in required if header.count(name) != 1]:
        raise InputError(
            f"the header must name {', '.join(required)} once each: see '{missing[0]}'"
        )
    if len(rows) < 2:
        raise InputError("there is a header, but no rows")
    wanted = {name: header.index(name) for name in (*required, *optional) if name in header}
    needed = max(wanted.values()) + 1
    for line, row in rows[1:]:
        if len(row) < needed or "".join(row[len(header) :]).strip():
            raise InputError(f"line {line} has {len(row)} fields, but the header {len(header)}")
    lines = [line for line, _ in rows[1:]]
    return {name: [row[at] for _, row in rows[1:]] for name, at in wanted.items()}, lines


def to_numbers(name: str, cells: Sequence[str], lines: Sequence[int]) -> Floats:
    """With a decimal point or comma; an empty cell is NaN."""
    values = []
    for cell, line in zip(cells, lines, strict=True):
        try:
            values.append(float(cell.replace(",", ".").strip() or "nan"))
        except ValueError:
            raise InputError(f"line {line}: {name} is '{cell[:40]}', not a number") from None
    return np.array(values)
