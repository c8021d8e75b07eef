"""What `watch` reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..scoring.result import Term
from ..times import when


@dataclass(frozen=True)
class Event:
    event: Literal["appeared", "identified", "left", "revised"]
    """A change of identity is "identified" while the track is in view, and "revised" after."""
    camera: str
    track: str
    time: float
    """Seconds since 1970."""
    start: float
    """When the track began, in seconds from the start of its source."""
    seconds: float
    """How long it has lasted."""
    identity: str | None = None
    anonymous: bool = False
    probability: float | None = None
    """Of the match; None for someone seen for the first time."""
    cues: dict[str, Term] = field(default_factory=dict)
    reason: str | None = None
    """Why it has no name, as a sentence."""
    abstained: dict[str, str] = field(default_factory=dict)
    """Why each cue that gave no evidence did not."""
    sighting: int | None = None
    """Its id in the gallery, once it is stored."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"time": when(self.time)}
