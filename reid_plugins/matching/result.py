"""What `identify` answers."""

from dataclasses import asdict, dataclass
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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
