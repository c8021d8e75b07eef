"""Matchers that compare composed descriptors feature by feature. Learned metrics are the host's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from reid_plugins import Floats, squared_distances, unit_rows

from .descriptor import Block

_PAIRS_AT_ONCE = 4_000_000


def set_distances(probes: Floats, gallery: Floats) -> Floats:
    """Between bags: each item's way to the nearest of the other bag, by weight, both ways.

    NaN where either bag is empty.
    """
    count, slots = gallery.shape[:2]
    # Empty slots repeat the first item, so that they are never nearer than a real one.
    ours, theirs = (np.where(b[..., :1] > 0, b, b[:, :1])[..., 3:] for b in (probes, gallery))
    theirs = theirs.swapaxes(0, 1).reshape(slots * count, -1)
    step, rows = max(1, _PAIRS_AT_ONCE // (slots * slots * count)), []
    for first in range(0, len(probes), step):
        own, weights = ours[first : first + step], probes[first : first + step, :, 0]
        gaps = squared_distances(own.reshape(-1, own.shape[2]), theirs).reshape(
            len(own), slots, slots, count
        )
        there = np.einsum("psg,ps->pg", np.sqrt(gaps.min(axis=2)), weights)
        rows.append(there + np.einsum("psg,gs->pg", np.sqrt(gaps.min(axis=1)), gallery[..., 0]))
    return np.where(
        (probes[:, :1, 0] > 0) & (gallery[:, 0, 0] > 0), np.concatenate(rows) / 2, np.nan
    )


def _distances(block: Block, probes: Floats, gallery: Floats) -> Floats:
    """Parts × probes × gallery."""
    pairs = zip(block.of(probes).swapaxes(0, 1), block.of(gallery).swapaxes(0, 1), strict=True)
    if block.feature.is_bag:
        return np.array([set_distances(*pair) for pair in pairs])
    return np.sqrt([squared_distances(*pair) for pair in pairs]) / np.float32(block.feature.weight)


@dataclass(repr=False)
class FixedWeights(BaseEstimator):  # type: ignore[misc]
    """Each feature's distance, against its usual one, by the feature's `weight`."""

    parts: tuple[float, ...] = ()
    """How much each part counts, if not all alike."""
    blocks: Sequence[Block] = ()

    def fit(self, vectors: Floats, people: ArrayLike) -> Self:
        sample = vectors[:: -(-len(vectors) // 60)]
        between = (
            _distances(each, sample, sample)[:, ~np.eye(len(sample), dtype=bool)]
            for each in self.blocks
        )
        self.usual_ = [float(d[d > 0].mean()) if (d > 0).any() else 1.0 for d in between]
        return self

    def similarity(self, probes: Floats, gallery: Floats) -> Floats:
        total = np.zeros((len(probes), len(gallery)))
        for block, usual in zip(
            self.blocks, getattr(self, "usual_", [1] * len(self.blocks)), strict=True
        ):
            relative = np.nan_to_num(_distances(block, probes, gallery) / usual, nan=1)
            weights = self.parts if len(self.parts) == len(relative) else None
            total -= block.feature.weight * np.average(relative, axis=0, weights=weights)
        return total


@dataclass(repr=False)
class Dissimilarity(BaseEstimator):  # type: ignore[misc]
    """Turns each bag into its distances from prototypes, which need no labels; then the cosine."""

    prototypes: int = 80
    blocks: Sequence[Block] = ()

    def fit(self, vectors: Floats, people: ArrayLike) -> Self:
        from sklearn.cluster import KMeans

        sample, self.prototypes_ = vectors[:: -(-len(vectors) // 300)], {}
        for index, block in enumerate(self.blocks):
            for part, bags in enumerate(
                block.of(sample).swapaxes(0, 1) if block.feature.is_bag else ()
            ):
                if len(items := np.unique(bags[bags[..., 0] > 0][:, 3:], axis=0)):
                    clusters = KMeans(
                        min(self.prototypes, len(items)), n_init=1, max_iter=20, random_state=0
                    )
                    self.prototypes_[index, part] = clusters.fit(items).cluster_centers_
        self.mean_ = self.transform(sample).mean(axis=0) * (len(sample) > 2)
        return self

    def transform(self, vectors: Floats) -> Floats:
        columns = [
            b.of(vectors).reshape(len(vectors), -1) for b in self.blocks if not b.feature.is_bag
        ]
        for (index, part), prototypes in self.prototypes_.items():
            bags = self.blocks[index].of(vectors)[:, part]
            gaps = squared_distances(bags.reshape(-1, bags.shape[2])[:, 3:], prototypes).reshape(
                *bags.shape[:2], -1
            )
            # A soft least distance: near if much of the bag is near that prototype.
            nearness = np.sqrt((bags[..., :1] * np.exp(-gaps / 0.12)).sum(axis=1))
            columns.append(self.blocks[index].feature.weight * unit_rows(nearness))
        return np.hstack([np.zeros((len(vectors), 1), np.float32), *columns])

    def similarity(self, probes: Floats, gallery: Floats) -> Floats:
        fitted = (
            self
            if hasattr(self, "mean_")
            else Dissimilarity(self.prototypes, self.blocks).fit(gallery, ())
        )
        ours, theirs = (
            unit_rows(fitted.transform(each) - fitted.mean_) for each in (probes, gallery)
        )
        return ours @ theirs.T
