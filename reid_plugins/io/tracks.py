"""Writes tracks: in MOTChallenge's format for one source, and as one table for all sources."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .tables import as_text, csv_writer
from .times import when

_COLUMNS = "camera", "frame", "time", "track", "person", "x", "y", "w", "h"


class Row(NamedTuple):
    frame: int
    number: int
    """The track as a number, which a sensor's body ids need not be."""
    track: str
    time: float
    box: tuple[float, ...]
    """Left, top, width and height."""


PersonIn = Callable[[int, Row], str | None]
"""Who is in a row of a source; None for a stray box, which is left out."""


def _numbers(row: Row) -> list[str]:
    return [f"{each:.1f}" for each in row.box]


class MotWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._file.write(
                f"{row.frame},{row.number},{','.join(_numbers(row))},1,-1,-1,-1\n".encode()
            )

    def close(self) -> None:
        self._file.close()


class WaitingRows:
    """Rows that wait in a nameless file until identities are final. They can be read once."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=folder)  # noqa: SIM115

    def add(self, source: int, rows: Iterable[Row]) -> None:
        csv.writer(self._file).writerows((source, *row[:4], *_numbers(row)) for row in rows)

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        with self._file:
            self._file.seek(0)
            for source, frame, number, track, time, *box in csv.reader(self._file):
                place = tuple(map(float, box))
                yield int(source), Row(int(frame), int(number), track, float(time), place)


class TrackTable:
    """The CSV of `watch --tracks`, which is written as it is closed."""

    def __init__(self, path: Path, cameras: Sequence[str], person_in: PersonIn) -> None:
        self._path, self._cameras, self._person_in = path, cameras, person_in
        self.rows = WaitingRows(path.parent)

    def close(self) -> None:
        with csv_writer(self._path) as writer:
            writer.writerow(_COLUMNS)
            for source, row in self.rows:
                if (person := self._person_in(source, row)) is not None:
                    place = (
                        as_text(self._cameras[source]),
                        row.frame,
                        when(row.time, "milliseconds"),
                    )
                    writer.writerow((*place, as_text(row.track), as_text(person), *_numbers(row)))
