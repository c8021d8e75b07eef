"""Rules with nothing to learn."""

import numpy as np

from reid_plugins import Floats, Partials, Rule


def _filled(values: Floats) -> Floats:
    """A person who lacks a cue gets its average, and a cue that the probe lacks gives zero.

    Averaging over whatever is present instead lets one lucky score beat several good ones.
    """
    known = np.isfinite(values)
    average = np.nansum(values, axis=2, keepdims=True) / known.sum(axis=2, keepdims=True).clip(1)
    return np.where(known, values, average)


def _weighted_sum(values: Floats, partials: Partials) -> Floats:
    return np.tensordot(partials.weights, _filled(values), axes=1)


class Evidence(Rule):
    def combine(self, partials: Partials) -> Floats:
        return np.asarray(np.nansum(partials.evidence, axis=0))


class Mean(Rule):
    def combine(self, partials: Partials) -> Floats:
        weight = partials.weights @ np.isfinite(partials.scores).any(axis=2)
        return np.asarray(
            _weighted_sum(partials.normalised, partials) / weight.clip(1e-12)[:, None]
        )


class Max(Rule):
    def combine(self, partials: Partials) -> Floats:
        return np.asarray(np.fmax.reduce(partials.normalised, axis=0))


class Min(Rule):
    def combine(self, partials: Partials) -> Floats:
        return np.asarray(np.fmin.reduce(partials.normalised, axis=0))


class Product(Rule):
    def combine(self, partials: Partials) -> Floats:
        scores = partials.normalised
        # A product needs factors between 0 and 1, and none of them zero.
        factors = 1 / (1 + np.exp(-scores)) if partials.normalise == "z" else scores.clip(1e-3)
        return _weighted_sum(np.log(factors), partials)


class ReciprocalRank(Rule):
    def combine(self, partials: Partials) -> Floats:
        from scipy.stats import rankdata

        ranks = rankdata(-partials.scores, axis=2, nan_policy="omit")
        return _weighted_sum(1 / (10 + ranks), partials)
