"""What a crop's joints say of it: whether the person is whole, upright and unhidden."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .observation import Landmarks

# How far down a standing person each lies, as a share of their height.
_LEVELS = {"eye": 0.09, "ear": 0.1, "shoulder": 0.21, "hip": 0.5, "knee": 0.7, "ankle": 0.89}
_PARTS = ("shoulder", "elbow", "hip", "knee", "ankle")


@dataclass(frozen=True)
class Posture:
    """How whole, upright and unhidden the person in a crop is, by their 2D joints."""

    extent: float
    """The share of the person's height, from the crown down, that the crop reaches to."""
    uprightness: float
    """1 for someone who stands; less for one who sits, bends or lies."""
    visibility: float
    """The share of the parts within that extent that nothing hides, on at least one side."""

    @classmethod
    def of(cls, landmarks: Landmarks, rows: int) -> Self:
        """Measure it from the joints of a crop that is `rows` pixels tall."""
        # A depth sensor's skeleton also has the joints that the picture cuts off.
        landmarks = {name: place for name, place in landmarks.items() if place[1] < 1.05 * rows}
        places = {
            part: np.mean(seen, axis=0)
            for part in {*_LEVELS, *_PARTS}
            if (seen := [landmarks[j] for j in (f"{part}_left", f"{part}_right") if j in landmarks])
        }
        known = [part for part in _LEVELS if part in places]
        if not known:
            return cls(1, 0, 0)
        # The crown is at the top of a crop, so each joint's row gives the scale; the lowest, best.
        reach = np.mean([_LEVELS[part] * rows / max(1, places[part][1]) for part in known[-2:]])
        limit = 1.0 if places.keys() & set(_PARTS) else _LEVELS["shoulder"]
        extent = 1.0 if "ankle" in places else min(limit, float(reach))
        spine = np.array([places[part] for part in known if part in _PARTS]).reshape(-1, 2)
        length = np.linalg.norm(np.diff(spine, axis=0), axis=1).sum()
        uprightness = max(0.0, float((spine[-1, 1] - spine[0, 1]) / length)) if length else 1.0
        expected = [part for part in _PARTS if _LEVELS.get(part, 0.4) < extent - 0.05]
        visibility = float(np.mean([part in places for part in expected])) if expected else 1.0
        return cls(extent, uprightness, visibility)

    @property
    def clarity(self) -> float:
        """1 for a whole person who stands in plain view; 0 where no joint is seen."""
        return self.extent * self.uprightness**2 * self.visibility
