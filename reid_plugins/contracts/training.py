"""What `reid train` hands to a cue's trainer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .observation import Observation

Track = Callable[[range, str], Iterable[int]]
"""Goes through a range, showing progress under a label."""


@dataclass(frozen=True)
class Training:
    """A trainer takes one of these and returns a file's bytes, for its cue's option `model`."""

    observations: Iterable[tuple[int, Observation]]
    """Each with its person, counted from 0. They are read as they are asked for, once."""
    checkpoint: Path
    track: Track
    from_scratch: bool = False
    """Whether to follow the shipped model's recipe, not to fine-tune that model."""
    teacher: Path | None = None
    """A network to start from, in place of the shipped one."""
    scenery: Path | None = None
    """A folder of pictures with nobody in them, for backgrounds."""
    steps: int | None = None
