"""Turns a cue's scores into ones that are standard normal between different people, at any site.

It needs no labels. Nearly everyone in a gallery is a non-match for a given probe, and the people
of a gallery are non-matches for each other. Where they are few, the cue's calibration fills in.
"""

import copy
from statistics import NormalDist
from typing import Self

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
        known, gain = np.isfinite(cohort), best_of(counts)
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

        nearest = self._nearest(cohort, counts)
        self._usual = float(nearest[has].mean()) if (has := np.isfinite(nearest)).any() else 0.0
        self._centres, self._twins = self._centres_of(cohort, counts, nearest), np.empty(0, int)

        if (pairs := int((known & tail_pairs).sum())) >= 50:
            measured = _tail_of(
                self._centred(cohort)[known & tail_pairs],
                max(8, len(cohort) * pairs // int(known.sum()) // 4),
            )
            self.tail += pairs / (pairs + _TAIL_PRIOR) * (measured - self.tail)

    def __call__(self, scores: Floats, elsewhere: Floats | float = 0) -> Floats:
        tail = self.tail - self.tail_margin + self.tail_elsewhere * np.asarray(elsewhere)
        return _straighten(self._centred(scores), tail)

    def extended(self, cohort: Floats, counts: Integers, twins: Integers) -> Self:
        """With more columns. They were picked for their scores, so they set no probe's scale.

        `twins` gives the earlier column of the same person, or else -1.
        """
        other, more = (
            copy.copy(self),
            self._centres_of(cohort, counts, self._nearest(cohort, counts)),
        )
        other._centres, other._twins = np.concatenate([self._centres, more]), twins
        return other

    def _nearest(self, cohort: Floats, counts: Integers) -> Floats:
        """Someone in a dark coat resembles many closely. It is their nearest who get mistaken."""
        excess = cohort - (self.mean + self.deviation * best_of(counts))
        ranked = np.sort(np.where(np.isfinite(cohort), excess, -np.inf).T, axis=1)
        return np.asarray(ranked[:, -max(1, round(_NEAREST * len(cohort))) :].mean(axis=1))

    def _centres_of(self, cohort: Floats, counts: Integers, nearest: Floats) -> Floats:
        seen = np.isfinite(cohort).sum(axis=0)
        commonness = np.where(np.isfinite(nearest), nearest - self._usual, 0)
        shifts = _COMMONNESS * commonness * seen / (seen + _PERSON_PRIOR)
        return np.asarray(self.mean + self.deviation * best_of(counts) + shifts, np.float32)

    def _centred(self, scores: Floats) -> Floats:
        """Each score against the probe's scores for everyone else."""
        z = (scores - self._centres) / np.float32(self.deviation)
        known = np.isfinite(z)
        # The true match is among "everyone else" for all but one, and must not set the scale.
        sampled = len(self._centres) - len(self._twins)
        tame = np.where(known, z, 0)[:, :sampled].clip(-4, 4)
        others, total, squares = map(
            self._of_others, (known[:, :sampled].astype(np.float32), tame, tame * tame)
        )
        weight = others + np.float32(self._mean_prior)
        mean = total / weight
        freedom = others + _PROBE_SPREAD_PRIOR
        variance = (squares - total * mean + _PROBE_SPREAD_PRIOR) / freedom * (1 + 1 / weight)
        t = (z - mean) / np.sqrt(variance)
        # Student's t to normal (Wallace, 1959): few neighbours leave the scale uncertain.
        return np.asarray(np.copysign(np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom)), t))

    def _of_others(self, values: Floats) -> Floats:
        """For each person, the sum over all the other sampled people."""
        total = values.sum(axis=1, keepdims=True)
        if len(self._twins):
            values = np.hstack([values, values[:, self._twins] * (self._twins >= 0)])
        return np.asarray(total - values)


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
