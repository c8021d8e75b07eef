"""One probe's row of a fusion, as the answer that a user sees."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..config import Config
from ..contracts.arrays import Floats, Integers
from .decision import decide
from .fusing import Fused
from .result import Candidate, Match, Term


def answer(
    source: str,
    names: Sequence[str],
    fused: Fused,
    row: int,
    order: Floats,
    top: int,
    silent: Mapping[str, str],
    config: Config,
) -> Match:
    """`order` is the rule's score of each person; `silent` says why a cue gave no evidence."""
    leaders, candidates = _first(order, top), []
    for person in leaders:
        terms = {
            name: Term(
                _rounded(fused.partials[i].score[row, person]),
                _rounded(fused.terms[i, row, person]),
            )
            for i, name in enumerate(fused.cues)
            if fused.present[i, row, person]
        }
        total = _rounded(sum(term.evidence for term in terms.values()))
        candidates.append(Candidate(names[person], total, terms))
    decision, probability = decide(fused, row, int(leaders[0]), config)
    abstained = dict(silent)
    for name in (name for name, cue in (config.cues or {}).items() if cue.required):
        if name in abstained:
            decision = "undecided"
        elif decision == "match" and name not in candidates[0].cues:
            decision = "undecided"
            abstained[name] = "required, but the first candidate has no such template"
    identity = candidates[0].identity if decision == "match" else None
    return Match(source, decision, identity, _rounded(probability), candidates, abstained)


def _first(order: Floats, count: int) -> Integers:
    chosen = np.argpartition(-order, count)[:count] if count < len(order) else np.arange(len(order))
    return np.asarray(chosen[np.lexsort((chosen, -order[chosen]))])


def _rounded(value: float) -> float:
    return round(float(value), 4) + 0.0
