"""CSV files that people open in spreadsheets."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ACTIVE = tuple("=+-@\t\r'")
"""A spreadsheet runs text that starts so; an apostrophe before it keeps it text."""


def as_text(text: str) -> str:
    return f"'{text}" if text.startswith(ACTIVE) else text


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield csv.writer(file)
