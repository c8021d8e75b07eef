"""Picks the detector's working size from the sizes of the people in the scene."""

import math
from collections import deque

import numpy as np

from reid_plugins import Floats

SMALLEST, LARGEST = 30, 330
"""The longer side of a person's box, in the network's pixels, between which it finds them well."""
COARSEST, _FINEST, _MOST_ENLARGED = 224, 960, 2
WITHIN_DEPTH_RANGE = 320
"""Enough for anyone near enough to a depth camera to be measured."""
# Until the people say otherwise: 384 for standard-definition pictures, and 576 for larger ones.
_USUAL = (768, 960), (384, 576)
_MEMORY_SECONDS, _FIRST_PAUSE, _LONGEST_PAUSE = 4.0, 4.0, 20.0


class WorkingSizes:
    """A size is that of the picture's longer side.

    People who are too small for the size in use go unseen and cannot raise it. So the first frame,
    and one now and then, is surveyed at all sizes.
    """

    def __init__(self) -> None:
        self._seen: deque[tuple[float, float]] = deque()
        self._next_survey, self._pause = -math.inf, _FIRST_PAUSE

    def at(self, time: float, longer: int) -> list[int]:
        """From coarse to fine: one size, or more if none suits both the near and the far."""
        usual = min(_MOST_ENLARGED * longer, float(np.interp(longer, *_USUAL)))
        finest = max(usual, min(_FINEST, longer))
        while self._seen and time - self._seen[0][0] > _MEMORY_SECONDS:
            self._seen.popleft()
        # With nobody in view, the next to come may fill the picture.
        sizes = [min(COARSEST, usual), usual]
        if time >= self._next_survey:
            self._next_survey = time + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            sizes = [min(COARSEST, usual), usual, finest]
        elif self._seen:
            small, large = np.quantile([share for _, share in self._seen], (0.1, 1))
            least, most = min(finest, SMALLEST / small), LARGEST / large
            sizes = [min(max(usual, least), most)] if least <= most else [most, least]
        return sorted({32 * max(1, round(size / 32)) for size in sizes})

    def add(self, time: float, shares: Floats) -> None:
        """The longer sides of the people found, as shares of the picture's."""
        self._seen.extend((time, share) for share in shares.tolist())
