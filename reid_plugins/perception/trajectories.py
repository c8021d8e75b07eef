"""Gives each track a box in every frame, by interpolating where it was hidden or skipped."""

import heapq
import math
from collections.abc import Sequence

from ..contracts.arrays import Floats
from ..contracts.tracker import LOST_SECONDS
from ..io.tracks import Row
from .appearance import Appearance

# More than the frames of LOST_SECONDS, at any usual rate.
_HELD_FRAMES = 1000


class Trajectories:
    """Holds rows back until no later frame can add one before them."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._last: dict[str, tuple[int, int, Floats]] = {}
        self._times: dict[int, float] = {}
        self._count = 0

    def add(
        self, frame: int, time: float, appearances: Sequence[Appearance], pixel_aspect: float = 1
    ) -> list[Row]:
        """The rows that are now final, in order of frame, and in the source's own pixels."""
        self._times[frame] = time
        self._last = {
            track: last
            for track, last in self._last.items()
            if time - self._times.get(last[1], -math.inf) <= LOST_SECONDS + 1
        }
        for seen in appearances:
            if seen.box is not None and not seen.is_predicted:
                for number, box in (*seen.earlier, (frame, seen.box)):
                    self._extend(seen.track, number, box / (pixel_aspect, 1, pixel_aspect, 1))
        while (oldest := next(iter(self._times))) <= frame - _HELD_FRAMES:
            del self._times[oldest]
        return self.until(frame - _HELD_FRAMES)

    def until(self, frame: float = math.inf) -> list[Row]:
        rows = []
        while self._rows and self._rows[0].frame <= frame:
            rows.append(heapq.heappop(self._rows))
        return rows

    def _extend(self, track: str, frame: int, box: Floats) -> None:
        self._count += track not in self._last
        number, before, old = self._last.get(track, (self._count, frame - 1, box))
        number = int(track) if track.isdecimal() else number
        for between in filter(self._times.__contains__, range(before + 1, frame + 1)):
            left, top, right, bottom = old + (box - old) * (between - before) / (frame - before)
            place = left, top, right - left, bottom - top
            heapq.heappush(self._rows, Row(between, number, track, self._times[between], place))
        self._last[track] = number, frame, box
