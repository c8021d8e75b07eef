"""CSV files that people open in spreadsheets."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..files import replacing

ACTIVE = tuple("=+-@\t\r'")
"""A spreadsheet runs text that starts so; an apostrophe before it keeps it text."""


def as_text(text: str) -> str:
    return f"'{text}" if text.startswith(ACTIVE) else text


@contextmanager
def csv_writer(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Its rows replace the file only if all goes well."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield csv.writer(file)
