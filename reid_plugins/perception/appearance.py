"""The appearance: one tracked person in one frame. A tracklet is made of these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.geometry import DepthView
from ..contracts.observation import Landmarks
from ..contracts.sensor import Body

Crop = tuple[Image, Mask | None, Landmarks]
Outline = tuple[Mask, Floats | None]
"""A silhouette, and the sightlines to its soles and crown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Appearance:
    """One tracked person in one frame. Costly parts are functions, called only if kept."""

    track: str
    box: Floats | None = None
    """Left, top, right, bottom, in the colour image if there is one, else in the depth image."""
    is_predicted: bool = False
    """Whether the box comes from the track's motion alone."""
    earlier: Sequence[tuple[int, Floats]] = ()
    """Once a track is confirmed, or confirmed again: frame numbers and boxes from before."""
    clarity: float = 1.0
    """1 for a whole person in plain view; 0 for one who is hidden or cut off."""
    facing: float = 0.0
    """The cosine between where the chest points and the way to the camera; 0 if unknown."""
    crop: Callable[[], Crop | None] | None = None
    face: Callable[[], Image | None] | None = None
    depth: Callable[[], DepthView] | None = None
    silhouette: Mask | None = None
    outline: Callable[[], Callable[[], Outline | None]] | None = None
    """In place of `silhouette` and `sightlines`, where an annotator must make them."""
    body: Body | None = None
    floor: Floats | None = None
    sightlines: Floats | None = None
    extras: Mapping[str, NDArray[Any]] = field(default_factory=dict)
