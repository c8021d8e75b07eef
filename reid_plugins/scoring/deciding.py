"""Step 4, decide: a name at a stated false-positive identification rate (FPIR), or why not."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from ..contracts.arrays import Floats
from ..host.config import Config
from .fusing import Fused
from .result import Candidate, Decision, Match, Term

WORTH_A_LOOK = 2.0
"""Odds of about 7 to 1, though far from a match."""
_CLEAR_LEAD = 0.75
"""The share of all the enrolled people's likelihood that a match must hold."""
# A crowd holds look-alikes far beyond any normal tail, so past this size the rate is tightened.
_CROWD, _WIDEST_MARGIN = 320, 10


def threshold(people: int, false_match_rate: float) -> float:
    """The evidence that a match needs, to hold this FPIR in a gallery of so many people.

    Normal scores of separation d pass a log-likelihood ratio t with chance Q(t/d + d/2), which is
    at most Q(√2t) whatever d is.
    """
    margin = min(max(1, people / _CROWD) ** 3, _WIDEST_MARGIN)
    return NormalDist().inv_cdf(min(0.5, false_match_rate / max(1, people) / margin)) ** 2 / 2


def probabilities(evidence: Floats, people: int, enrolled_prior: float) -> tuple[Floats, float]:
    """The posterior of each candidate, and that the probe is any of the `people` enrolled."""
    top = max(0.0, evidence.max())
    odds, neutral = (np.exp(each - top) * enrolled_prior / people for each in (evidence, 0.0))
    enrolled = odds.sum() + (people - len(odds)) * min(odds.min(), neutral)
    total = enrolled + (1 - enrolled_prior) * np.exp(-top)
    return odds / total, float(enrolled / total)


def decide(
    evidence: Floats, leader: int, people: int, config: Config
) -> tuple[Decision, float, str | None]:
    """Decide on the first candidate, the `leader`. Also gives its probability, and a reason."""
    chances, enrolled = probabilities(evidence, people, config.enrolled_prior)
    probability, needed = float(chances[leader]), threshold(people, config.false_match_rate)
    if evidence[leader] > needed and probability >= max(0.5, _CLEAR_LEAD * enrolled):
        return "match", probability, None
    # "Unknown" needs evidence too: the odds of being enrolled must have halved.
    if enrolled <= (1 - enrolled) * config.enrolled_prior / (1 - config.enrolled_prior) / 2:
        return "unknown", probability, "Nobody in the gallery is much like this person."
    if evidence[leader] > needed and probability < _CLEAR_LEAD * enrolled:
        return "undecided", probability, "The first candidates are too close to tell apart."
    among = f"{people} people" if people > 1 else "one person"
    reason = (
        f"The evidence, {evidence[leader]:.1f}, is too little for a name in a gallery of {among}"
    )
    return "undecided", probability, reason + "."


def to_match(
    source: str,
    names: Sequence[str],
    fused: Fused,
    row: int,
    order: Floats,
    top: int,
    silent: Mapping[str, str],
    config: Config,
    people: int,
) -> Match:
    """The result for one probe, from its `row` of the fused evidence.

    `order` is the fusion rule's score of each of `names`, and NaN for those who are excluded.
    `silent` says why a cue gave no evidence. The gallery holds so many `people` in all.
    """
    eligible, abstained = np.flatnonzero(~np.isnan(order)), dict(silent)
    if not len(eligible):
        reason = "Nobody enrolled could be this person." if people else "Nobody is enrolled."
        return Match(source, "unknown", None, 0.0, [], abstained, reason=reason)
    leaders = np.argsort(-order[eligible], kind="stable")[:top]
    candidates = [candidate(names[each], fused, row, [each]) for each in eligible[leaders]]
    decision, probability, why = decide(fused.total[row, eligible], leaders[0], people, config)
    if not candidates[0].cues:
        why = "No cue can compare this with the first candidate."
    for name in (name for name, cue in (config.cues or {}).items() if cue.required):
        if decision == "match" and name not in candidates[0].cues:
            abstained.setdefault(name, "required, but the first candidate has no such template")
        if name in abstained:
            decision, why = "undecided", f"The cue '{name}' is required, and gave no evidence."
    identity = candidates[0].identity if decision == "match" else None
    return Match(
        source, decision, identity, _rounded(probability), candidates, abstained, reason=why
    )


def candidate(name: str, fused: Fused, row: int, columns: Sequence[int]) -> Candidate:
    """A candidate with each cue's mean score and evidence over these columns."""
    terms = {
        cue: Term(_rounded(known.mean()), _rounded(fused.terms[cue][row, columns].mean()))
        for cue, scores in fused.scores.items()
        if len(known := (own := scores[row, columns])[np.isfinite(own)])
    }
    return Candidate(name, _rounded(sum(term.evidence for term in terms.values())), terms)


def _rounded(value: float) -> float:
    return round(float(value), 4) + 0.0
