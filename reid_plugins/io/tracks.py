"""Files of tracks: MOTChallenge's for one source, and a table of who was where for all of them."""

import bisect
import csv
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import ConfigError, explain
from ..files import open_private
from ..perception.trajectories import Row
from ..times import when
from .spreadsheets import as_text, csv_writer

_COLUMNS = "camera", "frame", "time", "track", "person", "x", "y", "w", "h"


def _numbers(row: Row) -> list[str]:
    return [f"{each:.1f}" for each in row.box]


class MotWriter:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = open_private(path)

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._file.write(
                f"{row.frame},{row.number},{','.join(_numbers(row))},1,-1,-1,-1\n".encode()
            )

    def close(self) -> None:
        self._file.close()


class TrackTable:
    """Rows wait on disk, in a file with no name, until it is known who each track is."""

    def __init__(self, path: str | os.PathLike[str], cameras: Sequence[str]) -> None:
        self._path, self._cameras = Path(path), cameras
        if self._path.is_dir():
            raise ConfigError(f"{self._path} is a folder: name the file to write")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._waiting = tempfile.TemporaryFile(  # noqa: SIM115
                "w+", encoding="utf-8", newline="", dir=self._path.parent
            )
        except OSError as error:
            raise ConfigError(f"{self._path}: {explain(error)}") from None
        self._visits: dict[tuple[int, str], list[tuple[float, str]]] = defaultdict(list)

    def add(self, source: int, rows: Iterable[Row]) -> None:
        cells = ((source, row.frame, row.time, row.track, *_numbers(row)) for row in rows)
        csv.writer(self._waiting).writerows(cells)

    def decide(self, source: int, track: str, end: float, person: str | None) -> None:
        """Who the track was up to `end`. A sensor may give its id to someone else after that."""
        self._visits[source, track].append((end, person or ""))

    def close(self) -> None:
        self._waiting.seek(0)
        with self._waiting, csv_writer(self._path) as writer:
            writer.writerow(_COLUMNS)
            for source, frame, time, track, *box in csv.reader(self._waiting):
                visits = self._visits[int(source), track]
                index = bisect.bisect_left(visits, (float(time), ""))
                person = visits[index][1] if index < len(visits) else ""
                camera, moment = self._cameras[int(source)], when(float(time), "milliseconds")
                writer.writerow(
                    (as_text(camera), frame, moment, as_text(track), as_text(person), *box)
                )
