"""Cues that err together must not be counted twice."""

import numpy as np

from ..contracts.arrays import Floats
from ..cues import ActiveCue

_PRIOR_PAIRS = 10


def expected_correlation(first: ActiveCue, second: ActiveCue) -> float:
    """Before any is measured: copies, variants of one cue, or cues that see the same thing."""
    if first.fingerprint == second.fingerprint:
        return 1.0
    if first.kind == second.kind:
        return 0.6
    return 0.3 if set(first.cue.needs) & set(second.cue.needs) else 0.05


def measured_correlation(first: Floats, second: Floats, expected: float) -> float:
    """Between two cues' standard scores for the same non-matching pairs."""
    both = np.isfinite(first) & np.isfinite(second)
    a, b = first[both].astype(np.float64), second[both].astype(np.float64)
    if expected == 1 or not (scale := np.sqrt((a @ a) * (b @ b))):
        return expected
    trust = len(a) / (len(a) + _PRIOR_PAIRS)
    return float(np.clip(trust * (a @ b) / scale + (1 - trust) * expected, 0, 1))


def discounts(correlation: Floats, strengths: Floats) -> tuple[Floats, Floats]:
    """The share of each cue's evidence to keep, and how much wider its part of the sum spreads.

    `strengths` is cues × pairs: a cue that says little of a pair takes little from the others.
    For normal scores with separations d, the best sum has weights R⁻¹d; copies share equally.
    """
    d, correlation = np.maximum(strengths, 1e-3), correlation.astype(strengths.dtype)
    weights = d.copy()
    # Multiplicative steps towards those weights, which keep them positive. Stopping early keeps a
    # weak cue visible, and hedges on the strengths.
    for _ in range(4):
        weights *= d / (correlation @ weights)
    return np.minimum(weights / d, 1), np.sqrt(correlation @ weights / weights)
