"""Everything after scoring: the cues' calibrations at one gallery, and their fusion.

It sees only numbers, so scores from another system or from a simulation take the same path.
"""

import copy
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..config import FusionConfig
from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.cue import Calibration
from ..contracts.rule import Partials, Rule
from .discount import measured_correlation
from .evidence import SMALLEST_COHORT, Calibrator, Partial
from .fusing import Fused
from .scoring import PersonScores


@dataclass(frozen=True)
class Seat:
    """What the panel knows of one cue."""

    people: Integers
    """Those who have its templates, rising: the columns of its scores."""
    counts: Integers
    cohort: Floats
    cohort_people: Integers
    """Whose template each row of `cohort` is."""
    calibration: Calibration | None
    weight: float = 1.0
    is_gallery: bool = True
    """False if the cohort is of probes; `cohort_people` is then who each of them may be."""
    tail_pairs: Mask | bool = True
    """The cells of `cohort` from which to judge how close look-alikes come."""


class Panel:
    def __init__(
        self, seats: Mapping[str, Seat], people: int, expected: Mapping[tuple[str, str], float]
    ) -> None:
        """`expected` gives the correlation of pairs of cues before any is measured."""
        self.seats, self.people = seats, people
        alone = not any(seat.calibration for seat in seats.values())
        self.calibrators = {
            name: Calibrator(
                seat.cohort,
                np.searchsorted(seat.people, seat.cohort_people),
                seat.counts,
                seat.calibration,
                alone,
                seat.is_gallery,
                seat.tail_pairs,
            )
            for name, seat in seats.items()
        }
        self._correlation = np.eye(len(seats))
        for (i, first), (j, second) in itertools.combinations(enumerate(seats), 2):
            shared = self._non_matches(first, second), self._non_matches(second, first)
            value = measured_correlation(*shared, expected.get((first, second), 0.05))
            self._correlation[i, j] = self._correlation[j, i] = value

    def extended(
        self, twins: Integers, more: Mapping[str, tuple[Integers, Integers, Floats]]
    ) -> Self:
        """With more people, each of whom is a twin of one here, or else -1.

        For each cue: which of them have it, their counts, and the cohort's scores against them.
        """
        other = copy.copy(self)
        other.seats, other.calibrators = dict(self.seats), dict(self.calibrators)
        other.people = self.people + len(twins)
        for name, (own, counts, cohort) in more.items():
            columns = np.concatenate([self.seats[name].people, self.people + own])
            other.seats[name] = replace(self.seats[name], people=columns)
            column_of = np.full(self.people + 1, -1)
            column_of[self.seats[name].people] = np.arange(len(self.seats[name].people))
            calibrator = self.calibrators[name]
            other.calibrators[name] = calibrator.extended(cohort, counts, column_of[twins[own]])
        return other

    def fuse(
        self,
        probes: int,
        scores: Mapping[str, tuple[Integers, PersonScores]],
        crowd: Floats | None = None,
    ) -> Fused:
        """`scores` gives, for each cue that has any, which probes they are for."""
        names = [name for name in self.seats if name in scores]
        shape = probes, self.people
        partials = [
            self.calibrators[name](scores[name][1]).spread(
                scores[name][0], self.seats[name].people, shape
            )
            for name in names
        ]
        if crowd is not None:
            partials = [replace(p, score=np.where(crowd > 0, p.score, np.nan)) for p in partials]
        indices = [list(self.seats).index(name) for name in names]
        return Fused(
            names,
            partials or [Partial(*np.full((4, *shape), np.nan))],
            self._correlation[np.ix_(indices, indices)] if names else np.eye(1),
            np.array([self.seats[name].weight for name in names] or [1]),
            crowd,
        )

    def silences(self, fused: Fused, probe: int) -> dict[str, str]:
        """Why each cue that gives this probe no evidence does not."""
        reasons = {}
        for name, seat in self.seats.items():
            if name not in fused.cues or not fused.present[fused.cues.index(name), probe].any():
                reasons[name] = "cannot be compared with any enrolled template"
            elif self.calibrators[name].is_silent:
                reasons[name] = (
                    f"adds no evidence: it has no calibration, and only {len(seat.people)} of the "
                    f"{SMALLEST_COHORT} enrolled people that could stand in for one"
                )
        return reasons

    def _non_matches(self, name: str, other: str) -> Floats:
        """One cue's standard non-match scores, for the pairs of people that both cues know."""
        own, theirs = self.seats[name], self.seats[other]
        # A cohort of probes has the same rows for every cue.
        rows = np.isin(own.cohort_people, theirs.cohort_people) | (not own.is_gallery)
        columns = np.flatnonzero(np.isin(own.people, theirs.people))[:1000]
        return self.calibrators[name].non_matches[rows][:, columns]


def partials_of(fused: Fused, config: FusionConfig, learned: Mapping[str, float]) -> Partials:
    return Partials(
        tuple(fused.cues),
        np.array([each.score for each in fused.partials]),
        np.where(fused.present, fused.terms, np.nan),
        fused.weights * [learned.get(name, 1) for name in fused.cues],
        config.normalise,
    )


def order_of(
    fused: Fused, rule: Rule, config: FusionConfig, learned: Mapping[str, float]
) -> Floats:
    """Probes × people, highest first."""
    if not fused.cues:
        return fused.total
    combined = np.asarray(rule.combine(partials_of(fused, config, learned)), np.float64)
    # Where evidence is level, as at its floor or from a silent cue, the scores still know best.
    hint = np.nansum([each.standard for each in fused.partials], axis=0, dtype=np.float64)
    return np.asarray(np.where(np.isnan(combined), -np.inf, combined + 1e-9 * hint))
