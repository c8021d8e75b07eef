"""The result of identifying a probe."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Decision = Literal["match", "unknown", "undecided"]
_TWO_TO_ONE = math.log(2)


@dataclass(frozen=True)
class Term:
    """What one cue says of one candidate."""

    score: float
    """As the cue gave it; not comparable between cues."""
    evidence: float
    """The natural log of how much likelier this score is for the same person than for another."""


@dataclass(frozen=True)
class Candidate:
    """One enrolled person whom a probe may show."""

    identity: str
    """Their name, or their anonymous id."""
    evidence: float
    """The log-likelihood ratio that it is them: the sum over `cues`."""
    cues: dict[str, Term]
    """Each cue's score and evidence."""


@dataclass(frozen=True)
class Match:
    """The decision on one probe, with its candidates."""

    source: str
    """The probe's path, as it was given."""
    decision: Decision
    """"match", "unknown" (not enrolled) or "undecided" (too little evidence)."""
    identity: str | None
    """The person's name; None unless the decision is "match"."""
    probability: float
    """The probability that the first candidate is the right one."""
    candidates: list[Candidate]
    """The likeliest people, best first, whatever the decision."""
    abstained: dict[str, str]
    """Why each cue that gave no evidence did not."""
    reason: str | None = field(default=None, kw_only=True)
    """Why there is no name, as a sentence; None for a match."""
    body: int | None = field(default=None, kw_only=True)
    """If the person was cut from a larger picture: their number in it, from 1 on the left."""
    box: tuple[int, int, int, int] | None = field(default=None, kw_only=True)
    """Where they were cut: left, top, width and height, in that picture's pixels."""

    def leads(self, least: float = _TWO_TO_ONE) -> list[tuple[Candidate, float]]:
        """The candidates with evidence enough to offer to a person, each with its probability."""
        return [
            (each, round(self.probability * math.exp(min(0, each.evidence - first.evidence)), 4))
            for first in self.candidates[:1]
            for each in self.candidates
            if each.evidence >= least
        ]

    def to_dict(self) -> dict[str, Any]:
        """The same as `reid identify --json` prints."""
        values = asdict(self)
        if self.box is None:
            del values["body"], values["box"]
        return values
