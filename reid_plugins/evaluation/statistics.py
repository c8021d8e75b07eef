"""Figures on evidence and decisions, and how sure they are."""

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask

_RESAMPLES = 1000


def cllr(matches: Floats, non_matches: Floats) -> float:
    """The cost of log likelihood ratios, in bits: 0 is perfect, and 1 is knowing nothing."""
    costs = np.logaddexp(0, -matches).mean() + np.logaddexp(0, non_matches).mean()
    return float(costs / 2 / np.log(2))


def interval(values: Floats | Mask, people: Integers) -> list[float] | None:
    """The 95% interval of a share, from resampling people: one person's probes go together."""
    if not len(values):
        return None
    own = np.unique(people, return_inverse=True)[1]
    sums, counts = np.bincount(own, values), np.bincount(own)
    if not values.any() or (values == 1).all():
        # Resampling sees no doubt here, so this is Clopper and Pearson's bound.
        bound = 0.025 ** (1 / len(sums))
        return [bound, 1.0] if values.any() else [0.0, 1 - bound]
    draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    means = sums[draws].sum(axis=1) / counts[draws].sum(axis=1)
    return [float(each) for each in np.quantile(means, (0.025, 0.975))]


def share_above(values: Floats, others: Floats, rates: Floats | float) -> Floats:
    """The share of `values` over the lowest threshold that only `rates` of `others` pass."""
    ordered = np.sort(np.nan_to_num(others, nan=-np.inf))[::-1]
    thresholds = ordered[(np.asarray(rates) * len(ordered)).astype(int).clip(max=len(ordered) - 1)]
    return np.asarray((values > thresholds[..., None]).mean(axis=-1))
