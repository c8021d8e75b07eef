"""A cue's calibration, from pairs that are known to be one person."""

from collections.abc import Sequence

import numpy as np

from ..contracts.arrays import Floats, Mask
from ..contracts.cue import Calibration
from .evidence import Calibrator, evidence_of, separation_of
from .scoring import PersonScores

_DRIFT_AT_ITS_OWN_SITE = 0.25
# Each free term: its bounds, and how far from its usual value it is expected to lie.
_TERMS = {
    "separation": ((0.0, 8.0), 1.5),
    "reliability": ((0.3, 0.98), 0.1),
    "quality_power": ((0.0, 1.5), 0.25),
    "count_gain": ((0.0, 0.3), 0.05),
}


def true_pairs(calibrator: Calibrator, scores: PersonScores, same: Mask) -> Floats:
    """A row for each: standard score, quality, support, freshness, and the person's templates."""
    standard = calibrator.standardise(scores.values, scores.elsewhere)
    parts = standard, scores.quality, scores.support, scores.freshness, calibrator.counts
    chosen = same & np.isfinite(standard)
    return np.column_stack([np.broadcast_to(part, same.shape)[chosen] for part in parts])


def learn_calibration(pairs: Floats, people: int, sites: Sequence[Calibrator]) -> Calibration:
    """The terms under which the pairs, which are of so many people, are likeliest."""
    from scipy.optimize import minimize

    standard, quality, support, freshness, counts = pairs.astype(np.float64).T
    scale = {
        name: float(np.mean([getattr(each.standardise, name) for each in sites]))
        for name in ("mean", "deviation", "tail", "tail_margin", "tail_elsewhere")
    }
    usual = Calibration(
        **scale, drift=_DRIFT_AT_ITS_OWN_SITE, separation=max(0.0, float(standard.mean()))
    )
    start = np.array([getattr(usual, name) for name in _TERMS])
    bounds, reach = zip(*_TERMS.values(), strict=True)

    def with_terms(terms: Floats) -> Calibration:
        return usual.model_copy(update=dict(zip(_TERMS, map(float, terms), strict=True)))

    def cost(terms: Floats) -> float:
        known = with_terms(terms)
        apart = separation_of(known, quality, support, counts)
        ratios = evidence_of(standard, apart, known.reliability * freshness, bend=np.inf)
        # One person's pairs are not independent, so the prior is weighed against the people.
        return float((((terms - start) / reach) ** 2).sum() / 2 / people - ratios.mean())

    return with_terms(minimize(cost, start, bounds=bounds).x.round(3))
