"""The limits on requests to the service."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 200_000_000
    json_bytes: int = 8_000_000
    frames: int = 1800
    """Of one clip or recording."""
    matching: int = 64
    """Enrollments, identifications and searches under way or waiting."""
    requests: int = 256
    idle_seconds: float = 30
    """How long an upload may stall."""
