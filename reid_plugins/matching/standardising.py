"""Turns a cue's scores into ones that are standard normal between different people, at any site.

It needs no labels. Nearly everyone in a gallery is a non-match for a given probe, and the people
of a gallery are non-matches for each other. Where they are few, the cue's calibration fills in.
"""

from statistics import NormalDist

import numpy as np

from ..contracts.arrays import Floats, Integers
from ..contracts.cue import Calibration

# How many observed scores each prior is worth.
_SITE_PRIOR = 6
_PERSON_MEAN_PRIOR = 8
_PERSON_SPREAD_PRIOR = 100
_PROBE_MEAN_PRIOR = 3
_PROBE_SPREAD_PRIOR = 24
_TAIL_PRIOR = 1500
_DEFAULT_TAIL = 0.7
_TAILS = np.linspace(0.02, 2, 100)


def best_of(counts: Integers) -> Floats:
    """How many deviations a stranger gains from meeting a person's best template, not just one."""
    return np.asarray(0.43 * np.log(counts) ** 0.83)


class Standardiser:
    def __init__(self, cohort: Floats, counts: Integers, prior: Calibration | None) -> None:
        """`cohort` is gallery people × gallery people, NaN for a person against themself."""
        known = np.isfinite(cohort)
        seen, gain = known.sum(axis=0), best_of(counts)
        self.mean, self.deviation = (prior.mean, prior.deviation) if prior else (0.0, 1.0)
        self.tail = prior.tail if prior else _DEFAULT_TAIL
        if known.sum() > 1:
            others = known.any(axis=1).sum() - 1
            trust = others / (others + _SITE_PRIOR) if prior else 1
            deviation = max(float(np.nanstd(cohort)), 1e-6)
            mean = float(np.nanmean(cohort - deviation * gain))
            self.mean += trust * (mean - self.mean)
            self.deviation += trust * (deviation - self.deviation)

        # Someone in a dark coat resembles many, and resembles some of them closely.
        expected = self.mean + self.deviation * gain
        centres = expected + np.nansum(cohort - expected, axis=0) / (seen + _PERSON_MEAN_PRIOR)
        squares = np.nansum((cohort - centres) ** 2, axis=0)
        variances = squares + _PERSON_SPREAD_PRIOR * self.deviation**2
        self._centres = centres.astype(np.float32)
        self._scales = np.sqrt(variances / (seen + _PERSON_SPREAD_PRIOR)).astype(np.float32)

        if (pairs := int(known.sum())) >= 50:
            measured = _tail_of(self._centred(cohort)[known], max(8, len(cohort) // 4))
            self.tail += pairs / (pairs + _TAIL_PRIOR) * (measured - self.tail)

    def __call__(self, scores: Floats) -> Floats:
        return _straighten(self._centred(scores), self.tail)

    def _centred(self, scores: Floats) -> Floats:
        """Each score against the probe's scores for everyone else."""
        z = (scores - self._centres) / self._scales
        known = np.isfinite(z)
        # The true match is among "everyone else" for all but one, and must not set the scale.
        tame = np.where(known, z, 0).clip(-4, 4)
        others = (known.sum(axis=1, keepdims=True) - 1).clip(0).astype(np.float32)
        weight = others + _PROBE_MEAN_PRIOR
        total = tame.sum(axis=1, keepdims=True) - tame
        squares = (tame * tame).sum(axis=1, keepdims=True) - tame * tame
        mean = total / weight
        freedom = others + _PROBE_SPREAD_PRIOR
        variance = (squares - total * mean + _PROBE_SPREAD_PRIOR) / freedom * (1 + 1 / weight)
        t = (z - mean) / np.sqrt(variance)
        # Student's t to normal (Wallace, 1959): few neighbours leave the scale uncertain.
        return np.asarray(np.copysign(np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom)), t))


def _straighten(z: Floats, power: float | Floats) -> Floats:
    """A power curve on what lies over one deviation; it keeps the order."""
    power = np.maximum(power, 0.02).astype(z.dtype)
    return np.asarray(np.where(z > 1, 1 + (np.maximum(z, 1) ** power - 1) / power, z))


def _tail_of(non_matches: Floats, count: int) -> float:
    """The power that brings the highest non-matches to where a normal's would lie."""
    highest = np.sort(non_matches)[-count:]
    levels = (np.arange(count, 0, -1) - 0.5) / len(non_matches)
    wanted = np.array([NormalDist().inv_cdf(1 - level) for level in levels])
    # The median, because one person enrolled under two names gives a few wild values.
    misses = np.median(_straighten(highest[None], _TAILS[:, None]) - wanted, axis=1)
    return float(_TAILS[abs(misses).argmin()])
