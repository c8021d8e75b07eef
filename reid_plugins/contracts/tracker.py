"""The tracker: links each frame's detections into tracks, one for each person."""

from collections.abc import Sequence
from dataclasses import dataclass

from .arrays import Floats
from .detector import Detections
from .sensor import Frame

LOST_SECONDS = 4.0
"""How long a person may go unseen. After that the host ends their track."""


@dataclass(frozen=True, eq=False)
class TrackedBox:
    """Where one tracked person is in one frame."""

    id: str
    """The same in every frame of the track."""
    box: Floats
    """Left, top, right and bottom, in pixels."""
    detection: int | None = None
    """Its row in this frame's detections. The host takes that row's depth mask, if it has one."""
    is_hidden: bool = False
    """True for someone who was just lost. Their box only marks those it overlaps as occluded."""
    earlier: Sequence[tuple[int, Floats]] = ()
    """Frame numbers and boxes from before the track was confirmed, for the files of tracks."""


class Tracker:
    """Base class of trackers: write `update`. Each source gets its own instance."""

    def update(self, frame: Frame, detections: Detections | None) -> Sequence[TrackedBox]:
        """The people in this frame. `detections` is None if the detector skipped it."""
        raise NotImplementedError(f"{type(self).__name__} has no update method")
