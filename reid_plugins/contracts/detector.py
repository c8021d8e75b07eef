"""The detector: finds the people in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from .arrays import Floats, Mask
from .sensor import Frame


@dataclass(frozen=True, eq=False)
class Detections:
    """The people whom a detector has found in one frame."""

    boxes: Floats
    """People × (left, top, right, bottom), in pixels."""
    scores: Floats
    """Confidence, 0 to 1. From 0.5 a box can start a track; under it, only continue one."""
    foreground: Mask | None = None
    """The moving pixels of the whole picture, at any scale, if the detector has them."""
    ids: Sequence[str] | None = None
    """A track id for each box, from a detector that follows people itself. No tracker then runs."""
    masks: Sequence[Mask] = ()
    """From a depth detector: the person's pixels in each box, which is in the depth image."""
    visible: Sequence[float] = ()
    """From a depth detector: the share of each person that is neither hidden nor cut off."""
    floor: Floats | None = None
    """From a depth detector: the floor plane, as in `Observation.floor`."""


class Detector:
    """Base class of detectors: write `detect`. Each source gets its own instance."""

    interval: ClassVar[float] = 0
    """The seconds to leave between detections; tracks carry on by their motion in between."""
    thread_safe: ClassVar[bool] = False
    """Whether it keeps no state, so that several frames can be in `detect` at once."""

    def __init__(self, argument: str = "") -> None:
        """`argument` is what follows the colon in `--detector NAME:ARGUMENT`."""

    def detect(self, frame: Frame) -> Detections:
        """Find the people in a frame."""
        raise NotImplementedError(f"{type(self).__name__} has no detect method")

    def finish(self, frames: int) -> None:
        """Hear that the source has ended after so many frames. It may raise `InputError`."""
