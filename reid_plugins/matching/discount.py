"""Cues that err together must not be counted twice."""

from collections.abc import Sequence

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


def discounts(correlation: Floats, strengths: Sequence[float] | Floats) -> tuple[Floats, Floats]:
    """The share of each cue's evidence to keep, and how much wider its part of the sum spreads.

    For normal scores with separations d, the best sum has weights R⁻¹d. Negative ones would set
    cues against each other, so they are held at zero; copies share equally.
    """
    d = np.maximum(np.asarray(strengths, np.float64), 1e-3)
    overlap = correlation @ d
    even = d / overlap
    shares = even.copy()
    for _ in range(60):
        # The multiplicative step for a non-negative quadratic programme.
        shares *= d / np.maximum(correlation @ (shares * d), 1e-12)
    # A little of the even split keeps a weak cue visible, and hedges on the strengths.
    shares = np.minimum(0.85 * shares + 0.15 * even, 1)
    return shares, np.sqrt(correlation @ (shares * d) / (shares * d))
