"""Writes tracks: in MOTChallenge's format for one source, and as one table for all sources."""

import bisect
import csv
import functools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .tables import as_text, csv_writer
from .times import when

_COLUMNS = "camera", "frame", "time", "track", "person", "x", "y", "w", "h"
_Visit = tuple[float, int | None, bool]


class Row(NamedTuple):
    frame: int
    number: int
    """The track as a number, which a sensor's body ids need not be."""
    track: str
    time: float
    box: tuple[float, ...]
    """Left, top, width and height."""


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


class TrackTable:
    """The CSV of `watch --tracks`. Rows wait in a nameless file until identities are final."""

    def __init__(self, path: Path, cameras: Sequence[str], name_of: Callable[[int], str]) -> None:
        """`name_of` is asked at the end what a person is called by then."""
        self._path, self._cameras, self._name_of = path, cameras, functools.cache(name_of)
        self._waiting = tempfile.TemporaryFile(  # noqa: SIM115
            "w+", encoding="utf-8", newline="", dir=path.parent
        )
        self._visits: dict[tuple[int, str], list[_Visit]] = defaultdict(list)

    def add(self, source: int, rows: Iterable[Row]) -> None:
        cells = ((source, row.frame, row.time, row.track, *_numbers(row)) for row in rows)
        csv.writer(self._waiting).writerows(cells)

    def decide(
        self, source: int, track: str, end: float, person: int | None, is_stray: bool
    ) -> None:
        """Who the track was up to `end`. A sensor may give its id to someone else after that.

        A stray box is nobody, and gets no rows.
        """
        self._visits[source, track].append((end, person, is_stray))

    def close(self) -> None:
        self._waiting.seek(0)
        with self._waiting, csv_writer(self._path) as writer:
            writer.writerow(_COLUMNS)
            for source, frame, time, track, *box in csv.reader(self._waiting):
                visits = self._visits[int(source), track]
                index = bisect.bisect_left(visits, float(time), key=lambda each: each[0])
                _, who, is_stray = visits[index] if index < len(visits) else (0, None, False)
                if is_stray:
                    continue
                person = "" if who is None else self._name_of(who)
                camera, moment = self._cameras[int(source)], when(float(time), "milliseconds")
                writer.writerow(
                    (as_text(camera), frame, moment, as_text(track), as_text(person), *box)
                )
