"""Picks the few seconds of a track in which the person walks best, for the gait cue."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..contracts.arrays import Floats
from .appearance import Outline

# Two strides, at a rate that still shows their phases.
_SECONDS, _SHORTEST_INTERVAL, _LONGEST_GAP = 2.5, 0.06, 1.0
# A stretch that has been outlined gives way only to a clearly better one.
_CLEARLY_BETTER = 1.5
Make = Callable[[], Outline | None]


@dataclass
class _Stretch:
    first_box: Floats
    outlines: list[tuple[float, Make]] = field(default_factory=list)
    travel: float = 0
    """How far its box has come, in heights of the person."""

    @property
    def merit(self) -> float:
        seconds = self.outlines[-1][0] - self.outlines[0][0]
        return seconds * min(1, 0.1 + self.travel)


class WalkSelector:
    """Finds the stretch of clear frames in which the person walks most."""

    def __init__(self) -> None:
        self._best: _Stretch | None = None
        self._current: _Stretch | None = None

    def offer(self, time: float, box: Floats, cut: Callable[[], Make]) -> None:
        if self._best and _CLEARLY_BETTER * self._best.merit >= _SECONDS:
            return
        if stretch := self._current:
            (first, _), (last, _) = stretch.outlines[0], stretch.outlines[-1]
            if time - last < _SHORTEST_INTERVAL:
                return
            if time - first > _SECONDS or time - last > _LONGEST_GAP:
                self._best, self._current = self._chosen(), None
                self.offer(time, box, cut)
                return
        self._current = stretch = stretch or _Stretch(box)
        stretch.outlines.append((time, cut()))
        travel = float(np.abs(box - stretch.first_box).max() / (box[3] - box[1]))
        stretch.travel = max(stretch.travel, travel)

    def outlines(self) -> list[tuple[float, Outline]]:
        stretch = self._chosen()
        made = ((time, make()) for time, make in (stretch.outlines if stretch else ()))
        return [(time, outline) for time, outline in made if outline]

    def _chosen(self) -> _Stretch | None:
        best, current = self._best, self._current
        return (
            current
            if not best or (current and current.merit > _CLEARLY_BETTER * best.merit)
            else best
        )
