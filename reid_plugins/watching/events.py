"""What `watch` reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..matching.result import Term
from ..times import when


@dataclass(frozen=True)
class Event:
    event: Literal["appeared", "identified", "left"]
    """"identified" comes whenever a track's identity changes; "left" has the last word."""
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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"time": when(self.time)}
