"""What `identify` answers."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Decision = Literal["match", "unknown", "undecided"]


@dataclass(frozen=True)
class Term:
    score: float
    """As the cue gave it; not comparable between cues."""
    evidence: float
    """The natural log of how much likelier this score is for the same person than for another."""


@dataclass(frozen=True)
class Candidate:
    identity: str
    evidence: float
    """The sum of the terms."""
    cues: dict[str, Term]


@dataclass(frozen=True)
class Match:
    source: str
    decision: Decision
    identity: str | None
    """None unless the decision is "match"."""
    probability: float
    """That the first candidate is the right one."""
    candidates: list[Candidate]
    abstained: dict[str, str]
    """Why each cue that gave no evidence did not."""
    reason: str | None = field(default=None, kw_only=True)
    """Why there is no name, as a sentence; None for a match."""
    body: int | None = field(default=None, kw_only=True)
    """If the person was cut from a larger picture: their number in it, from 1 on the left."""
    box: tuple[int, int, int, int] | None = field(default=None, kw_only=True)
    """Where they were cut: left, top, width and height, in that picture's pixels."""

    def to_dict(self) -> dict[str, Any]:
        values = asdict(self)
        if self.box is None:
            del values["body"], values["box"]
        return values
