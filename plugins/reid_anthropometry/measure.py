"""Pools a body measure from many noisy frames into one value with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats

# A tracker's errors last about this long, so closer frames tell nothing new.
_MEMORY_SECONDS = 0.25


@dataclass(frozen=True)
class Measure:
    value: float
    error: float
    """One standard error."""


def aggregate(values: Floats, times: Floats, noise: Floats | float) -> tuple[Floats, Floats]:
    """The trimmed mean of each column of frames × measures, and its standard error.

    NaN marks a frame in which a measure is not valid. `noise` is the deviation to expect of one
    frame, which stands in where frames are too few to show it.
    """
    valid = np.isfinite(values)
    counts, ordered = valid.sum(axis=0), np.sort(values, axis=0)
    ranks = np.arange(len(values))[:, None]
    middle = (ranks >= counts // 5) & (ranks < counts - counts // 5)
    means = np.where(middle, ordered, 0).sum(axis=0) / middle.sum(axis=0).clip(1)
    columns = np.arange(values.shape[1])
    low, high = ordered[counts // 5, columns], ordered[counts - counts // 5 - 1, columns]
    independent = (np.diff(times, prepend=-np.inf) / _MEMORY_SECONDS).clip(max=1) @ valid
    independent = independent.clip(1)
    variances = ((independent - 1) * ((high - low) / 1.68) ** 2 + 2 * noise**2) / (independent + 1)
    return np.where(counts > 0, means, np.nan), np.sqrt(variances / independent)
