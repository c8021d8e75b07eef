"""Turns a cue's scores into ones that are standard normal between different people, at any site.

It needs no labels. Nearly everyone in a gallery is a non-match for a given probe, and the people
of a gallery are non-matches for each other. Where they are few, the cue's calibration fills in.
"""

from statistics import NormalDist

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.cue import Calibration

# How many observed scores each prior is worth.
_SITE_PRIOR = 6
_PERSON_PRIOR = 8
_PROBE_MEAN_PRIOR = 3
_PROBE_SPREAD_PRIOR = 60
_TAIL_PRIOR = 300
# The share of the cohort that is near a person, and how much of their excess is taken off.
_NEAREST, _COMMONNESS = 0.2, 0.2
_DEFAULT_TAIL = 0.7
_TAILS = np.linspace(0.02, 1.4, 70)


def best_of(counts: Integers) -> Floats:
    """How many deviations a stranger gains from meeting a person's best template, not just one."""
    return np.asarray(0.43 * np.log(counts) ** 0.83)


class Standardiser:
    def __init__(
        self, cohort: Floats, counts: Integers, prior: Calibration | None, tail_pairs: Mask | bool
    ) -> None:
        """`cohort` is gallery people × gallery people, NaN for a person against themself."""
        known = np.isfinite(cohort)
        seen, gain = known.sum(axis=0), best_of(counts)
        self.mean, self.deviation = (prior.mean, prior.deviation) if prior else (0.0, 1.0)
        self.tail = prior.tail if prior else _DEFAULT_TAIL
        self.tail_elsewhere = prior.tail_elsewhere if prior else 0.0
        self.tail_margin = prior.tail_margin if prior else 0.0
        doubt = prior.drift**2 if prior else 1e6
        # At another site everyone shares its light and background, so scores there run higher.
        self.mean += prior.drift * prior.deviation / 2 if prior else 0
        if known.sum() > 1:
            others = max(1, int(known.any(axis=1).sum()) - 1)
            trust = others / (others + _SITE_PRIOR) if prior else 1
            deviation = max(float(np.nanstd(cohort)), 1e-6)
            self.deviation += trust * (deviation - self.deviation)
            chance = 2 / others / (others + 1) + 0.4 / (others + 1)
            mean = float(np.nanmean(cohort - self.deviation * gain))
            self.mean += doubt / (doubt + chance) * (mean - self.mean)
            doubt *= chance / (doubt + chance)
        self._mean_prior = 1 / (1 / _PROBE_MEAN_PRIOR + doubt)

        # Someone in a dark coat resembles many closely. It is their nearest who get mistaken.
        expected = self.mean + self.deviation * gain
        nearest = np.sort(np.where(known, cohort - expected, -np.inf), axis=0)
        nearest = nearest[-max(1, round(_NEAREST * len(cohort))) :].mean(axis=0)
        commonness = np.zeros(len(counts))
        if (has := np.isfinite(nearest)).any():
            commonness[has] = nearest[has] - nearest[has].mean()
        shifts = _COMMONNESS * commonness * seen / (seen + _PERSON_PRIOR)
        self._centres = (expected + shifts).astype(np.float32)

        if (pairs := int((known & tail_pairs).sum())) >= 50:
            measured = _tail_of(
                self._centred(cohort)[known & tail_pairs],
                max(8, len(cohort) * pairs // int(known.sum()) // 4),
            )
            self.tail += pairs / (pairs + _TAIL_PRIOR) * (measured - self.tail)

    def __call__(self, scores: Floats, elsewhere: Floats | float = 0) -> Floats:
        tail = self.tail - self.tail_margin + self.tail_elsewhere * np.asarray(elsewhere)
        return _straighten(self._centred(scores), tail)

    def _centred(self, scores: Floats) -> Floats:
        """Each score against the probe's scores for everyone else."""
        z = (scores - self._centres) / np.float32(self.deviation)
        known = np.isfinite(z)
        # The true match is among "everyone else" for all but one, and must not set the scale.
        tame = np.where(known, z, 0).clip(-4, 4)
        others = (known.sum(axis=1, keepdims=True) - 1).clip(0).astype(np.float32)
        weight = others + np.float32(self._mean_prior)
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
