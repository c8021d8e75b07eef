"""Tracks as MOTChallenge rows, with the frames filled in where a person was hidden."""

import heapq
import os
from collections.abc import Sequence

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.sensor import Frame
from ..files import open_private
from ..tracking.appearance import Appearance
from ..tracking.tracker import LOST_SECONDS

# More than the frames of LOST_SECONDS, at any usual rate.
_HELD_FRAMES = 1000


class MotWriter:
    """Holds rows back until no later frame can add one before them."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = open_private(path)
        self._rows: list[tuple[int, int, str]] = []
        self._last: dict[str, tuple[int, int, Floats, float]] = {}
        self._count = 0

    def add(self, frame: Frame, appearances: Sequence[Appearance]) -> None:
        self._last = {k: v for k, v in self._last.items() if frame.time - v[3] <= LOST_SECONDS + 1}
        for seen in appearances:
            if seen.box is not None and not seen.is_predicted:
                for number, box in (*seen.earlier, (frame.number, seen.box)):
                    self._extend(seen.track, number, box, frame.time)
        self._write(frame.number - _HELD_FRAMES)

    def close(self) -> None:
        self._write(np.inf)
        self._file.close()

    def _extend(self, track: str, number: int, box: Floats, time: float) -> None:
        self._count += track not in self._last
        id_, before, old, _ = self._last.get(track, (self._count, number - 1, box, time))
        # A sensor's body ids need not be numbers.
        id_ = int(track) if track.isdecimal() else id_
        for between in range(before + 1, number + 1):
            left, top, right, bottom = old + (box - old) * (between - before) / (number - before)
            text = f"{left:.1f},{top:.1f},{right - left:.1f},{bottom - top:.1f}"
            heapq.heappush(self._rows, (between, id_, text))
        self._last[track] = id_, number, box, time

    def _write(self, until: float) -> None:
        while self._rows and self._rows[0][0] <= until:
            self._file.write("{},{},{},1,-1,-1,-1\n".format(*heapq.heappop(self._rows)).encode())
