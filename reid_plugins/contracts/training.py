"""What `reid train` hands to a cue's trainer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .observation import Observation

Track = Callable[[range, str], Iterable[int]]
"""A function that goes through a range, and shows progress under a label."""


@dataclass(frozen=True)
class Training:
    """What `reid train` gives a cue's trainer, which returns the bytes of a model file."""

    observations: Iterable[tuple[int, Observation]]
    """Each with its person, counted from 0. They are read as they are asked for, once."""
    checkpoint: Path
    """The file in which to save progress, and from which to resume."""
    track: Track
    """Shows progress."""
    from_scratch: bool = False
    """Whether to follow the shipped model's recipe, not to fine-tune that model."""
    teacher: Path | None = None
    """A network to start from, in place of the shipped one."""
    scenery: Path | None = None
    """A folder of pictures with nobody in them, for backgrounds."""
    steps: int | None = None
    """How many steps of gradient descent, if not the recipe's own number."""
