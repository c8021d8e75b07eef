"""Pools a body measure from many noisy frames into one value with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats

# A tracker's errors last about this long, so closer frames tell nothing new.
_MEMORY_SECONDS = 0.25
_TRIMMED = 0.2
# Between the quantiles of that trimming, in deviations of a normal distribution.
_TRIMMED_RANGE = 1.68


@dataclass(frozen=True)
class Measure:
    value: float
    error: float
    """One standard error."""


def aggregate(
    values: Floats, times: Floats, noise: Floats | float, weights: Floats | float = 1
) -> tuple[Floats, Floats]:
    """The weighted, trimmed mean of each column of frames × measures, and its standard error.

    NaN marks a frame in which a measure is not valid. `noise` is the deviation to expect of one
    frame of weight 1, which stands in where frames are too few to show it.
    """
    weights, order = np.where(np.isfinite(values), weights, 0), np.argsort(values, axis=0)
    total = weights.sum(axis=0).clip(1e-9)
    ordered = np.nan_to_num(np.take_along_axis(values, order, axis=0))
    reached = np.take_along_axis(weights, order, axis=0).cumsum(axis=0) / total
    shares = np.diff(reached.clip(_TRIMMED, 1 - _TRIMMED), axis=0, prepend=_TRIMMED)
    means = (shares * ordered).sum(axis=0) / (1 - 2 * _TRIMMED)
    low, high = (
        np.take_along_axis(ordered, (reached >= each - 1e-6).argmax(axis=0)[None], axis=0)[0]
        for each in (_TRIMMED, 1 - _TRIMMED)
    )
    independent = (np.diff(times, prepend=-np.inf) / _MEMORY_SECONDS).clip(max=1) @ weights
    independent = independent.clip(1)
    scatter = ((high - low) / _TRIMMED_RANGE) ** 2
    variances = ((independent - 1) * scatter + 2 * noise**2) / (independent + 1)
    # Poor frames are all wrong the same way, so no number of them makes up for good ones.
    poorness = total / (weights**2).sum(axis=0).clip(1e-12) - 1
    errors = np.sqrt(variances / independent + (noise / 2) ** 2 * poorness.clip(0))
    return np.where(weights.any(axis=0), means, np.nan), errors
