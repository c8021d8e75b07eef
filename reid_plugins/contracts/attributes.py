"""What a witness could say of someone: the colours of their clothes, and their height."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

COLOURS = (
    *("black", "white", "grey", "red", "orange", "yellow"),
    *("green", "blue", "purple", "pink", "brown"),
)
"""The eleven basic colour terms."""
PARTS = "upper", "lower"


@dataclass(frozen=True)
class Attributes:
    """Those of one observation."""

    colours: Mapping[str, Sequence[int]]
    """For each of `PARTS` that is in view: the percentage of each of `COLOURS`."""
    height: float | None
    """In metres, if a cue measured it."""
