"""From one cue's scores to its evidence: the log likelihood ratio of "same" to "someone else"."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.cue import Calibration
from .scoring import PersonScores
from .standardising import Standardiser

SMALLEST_COHORT = 8
"""An uncalibrated cue adds no evidence until this many people have its templates."""
_BEND = 10.0
_UNPROVEN_SEPARATION = 3.5
_UNPROVEN_RELIABILITY = 0.03
_UNPROVEN_RELIABILITY_ALONE = 0.5


def separation_of(
    known: Calibration, quality: Floats, support: Floats, counts: Floats | Integers
) -> Floats:
    """How many deviations above a non-match a match is expected, for pairs such as these."""
    more = 1 + known.count_gain * np.log(counts.clip(max=20), dtype=quality.dtype)
    return np.asarray(known.separation * more * quality**known.quality_power * np.sqrt(support))


def evidence_of(
    standard: Floats, separation: Floats, reliability: Floats, bend: float = _BEND
) -> Floats:
    """Matches lie `separation` deviations above non-matches, or else look like non-matches.

    That second case, such as new clothes, puts a floor of log(1 - reliability) under the result.
    """
    ratio = separation * (standard.astype(np.float64) - separation / 2)
    # No data supports odds of billions to one, so they grow ever more slowly.
    if (high := ratio > bend).any():
        ratio[high] = bend + 4 * np.log1p((ratio[high] - bend) / 4)
    return np.asarray(np.log1p(reliability * np.expm1(ratio)))


@dataclass(frozen=True)
class Partial:
    """One cue's view of probes × people; NaN in `score` where it has none."""

    score: Floats
    standard: Floats
    separation: Floats
    reliability: Floats

    def spread(self, rows: Integers, columns: Integers, shape: tuple[int, int]) -> "Partial":
        """The same, placed among probes and people of whom it knows nothing."""
        if self.score.shape == shape:
            return self
        arrays = [np.full(shape, fill, np.float32) for fill in (np.nan, np.nan, 0, 0)]
        for whole, part in zip(arrays, vars(self).values(), strict=True):
            whole[np.ix_(rows, columns)] = part
        return Partial(*arrays)


class Calibrator:
    """One cue's calibration, brought to one gallery."""

    def __init__(
        self,
        cohort: Floats,
        own_columns: Integers,
        counts: Integers,
        calibration: Calibration | None,
        alone: bool,
        is_gallery: bool,
        tail_pairs: Mask | bool,
    ) -> None:
        """`cohort` holds gallery templates against the gallery's people, each less itself.

        `alone` says that no calibrated cue stands beside this one.
        """
        own = np.arange(len(cohort)), own_columns
        non_matches = cohort.copy()
        non_matches[own] = np.nan
        self.counts = counts
        self.standardise = Standardiser(non_matches, counts, calibration, tail_pairs)
        self.non_matches = self.standardise(non_matches)
        self.is_silent = calibration is None and len(counts) < SMALLEST_COHORT
        repeats = self.standardise(cohort)[own] if is_gallery and not calibration else np.empty(0)
        self.calibration = calibration or self._cautious(repeats, alone)

    def __call__(self, scores: PersonScores) -> Partial:
        known = self.calibration
        arrays = np.broadcast_arrays(
            scores.values,
            self.standardise(scores.values, scores.elsewhere),
            separation_of(known, scores.quality, scores.support, self.counts),
            known.reliability * scores.freshness,
        )
        return Partial(*arrays)

    def extended(self, non_matches: Floats, counts: Integers, twins: Integers) -> Self:
        """With more people, given the cohort's scores against them."""
        other = copy.copy(self)
        other.counts = np.concatenate([self.counts, counts])
        other.standardise = self.standardise.extended(non_matches, counts, twins)
        return other

    def _cautious(self, repeats: Floats, alone: bool) -> Calibration:
        """For a cue that nobody has measured, which may well be noise."""
        repeats = repeats[np.isfinite(repeats)]
        if self.is_silent:
            separation, reliability = 0.0, _UNPROVEN_RELIABILITY
        elif len(repeats) >= SMALLEST_COHORT:
            # People enrolled twice show what it can do, on pairs easier than those to come.
            proven = float(np.median(repeats)) - 1 / np.sqrt(len(repeats))
            separation, reliability = float(np.clip(0.8 * proven, 0, 4)), 0.8
        else:
            # Only a striking score counts, and noise seldom gives one.
            separation = _UNPROVEN_SEPARATION
            reliability = _UNPROVEN_RELIABILITY_ALONE if alone else _UNPROVEN_RELIABILITY
        return Calibration(
            mean=self.standardise.mean,
            deviation=self.standardise.deviation,
            separation=separation,
            reliability=reliability,
        )
