"""Metrics: CMC and mAP of rankings, Cllr of evidence, and confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.arrays import Floats, Integers, Mask
from ..host.parallel import map_ahead

_ROWS_A_TASK = 64
_RESAMPLES = 1000


@dataclass(frozen=True)
class Ranking:
    """Where each query's right answers came in the gallery. A tie counts against them."""

    first: Integers
    """The rank of the first right answer, from 1; 0 if the gallery has none."""
    average_precision: Floats
    inverse_penalty: Floats
    """The precision at the last right answer (Ye et al., 2021)."""
    gallery_size: Integers

    @classmethod
    def joined(cls, parts: Sequence["Ranking"]) -> "Ranking":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def cmc(self, ranks: int) -> Floats:
        """The share of the queries answered by rank 1, 2, … `ranks`."""
        first = self.first[self.first > 0]
        return np.asarray(
            np.bincount(first, minlength=ranks + 1)[1 : ranks + 1].cumsum() / len(first)
        )

    def per_query(self) -> dict[str, Floats]:
        """Each metric before averaging, for the queries that count."""
        counts = self.first > 0
        first, size = self.first[counts], self.gallery_size[counts]
        return {f"rank{k}": (first <= k).astype(float) for k in (1, 5, 10, 20)} | {
            "map": self.average_precision[counts],
            "minp": self.inverse_penalty[counts],
            "nauc": (size - first + 1) / size,
        }

    def summary(self) -> dict[str, Any]:
        return {name: float(values.mean()) for name, values in self.per_query().items()}


def rank(
    scores: Floats,
    probe_people: ArrayLike,
    gallery_people: ArrayLike,
    probe_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
) -> Ranking:
    """Rank the gallery for each probe; higher scores come first and NaN last.

    Given cameras, a probe's own person seen by its own camera is left out, as Market-1501 has it.
    """
    probe_people, gallery_people = np.asarray(probe_people), np.asarray(gallery_people)
    by_person = np.argsort(gallery_people, kind="stable")
    begin = np.searchsorted(gallery_people, probe_people, "left", by_person)
    counts = np.searchsorted(gallery_people, probe_people, "right", by_person) - begin
    # Each probe's own gallery entries, padded to one width.
    slots = np.arange(max(1, counts.max(initial=0)))
    is_own = slots < counts[:, None]
    columns = by_person[np.where(is_own, begin[:, None] + slots, 0)]
    is_right = is_own
    if probe_cameras is not None:
        is_right = is_own & (
            np.asarray(gallery_cameras)[columns] != np.asarray(probe_cameras)[:, None]
        )
    own = np.take_along_axis(scores, columns, axis=1)
    right = np.where(is_right, np.where(np.isnan(own), -np.inf, own), np.nan)
    right = -np.sort(-right, axis=1)

    def count_ahead(start: int) -> Integers:
        """How many wrong answers score at least as high as each right one."""
        rows = slice(start, start + _ROWS_A_TASK)
        wrong = np.fmax(scores[rows], -np.inf)
        probe, slot = np.nonzero(is_own[rows])
        wrong[probe, columns[rows][probe, slot]] = np.inf
        # Values sort several times faster than indices do, and ranks need no more.
        wrong.sort(axis=1)
        below = [row.searchsorted(levels) for row, levels in zip(wrong, right[rows], strict=True)]
        return np.asarray(scores.shape[1] - counts[rows, None] - np.array(below))

    ranks = np.concatenate(list(map_ahead(count_ahead, range(0, len(scores), _ROWS_A_TASK))))
    ranks = ranks.clip(0) + slots + 1
    found = is_right.sum(axis=1)
    precision = np.where(slots < found[:, None], (slots + 1) / ranks, 0)
    return Ranking(
        np.where(found > 0, ranks[:, 0], 0),
        precision.sum(axis=1) / found.clip(1),
        precision[np.arange(len(found)), found - 1],
        scores.shape[1] - (counts - found),
    )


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
