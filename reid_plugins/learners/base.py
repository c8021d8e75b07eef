"""What all metrics share."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..contracts.arrays import Floats, Integers
from ..contracts.template import unit_rows

_FEWEST_PAIRS, _MOST_VECTORS = 8, 2000


class Metric(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator: `fit(vectors, people)`, then `similarity(probes, gallery)`.

    Until it has seen eight pairs of one person, it is the cosine. Subclasses write `learn` and
    `learned_similarity`.
    """

    def fit(self, vectors: Floats, people: ArrayLike) -> Self:
        own = np.unique(people, return_inverse=True)[1]
        # People seen more than once come first, since only they can teach it.
        chosen = np.lexsort((own, np.bincount(own)[own] < 2))[:_MOST_VECTORS]
        own = own[chosen]
        self.has_learned_ = bool(
            (own[1:] == own[:-1]).sum() >= _FEWEST_PAIRS and own.min() < own.max()
        )
        if self.has_learned_:
            self.learn(np.asarray(vectors, np.float32)[chosen], own)
        return self

    def similarity(self, probes: Floats, gallery: Floats) -> Floats:
        """Probes × gallery; higher is more alike."""
        if getattr(self, "has_learned_", False):
            return self.learned_similarity(probes, gallery)
        return unit_rows(probes) @ unit_rows(gallery).T

    def score(self, vectors: Floats, people: ArrayLike) -> float:
        """The share whose nearest other vector is of their own person, for model selection."""
        scores, people = self.similarity(vectors, vectors), np.asarray(people)
        np.fill_diagonal(scores, -np.inf)
        return float((people[scores.argmax(axis=1)] == people).mean())

    def learn(self, vectors: Floats, people: Integers) -> None:
        """Each person's vectors are next to each other."""
        raise NotImplementedError

    def learned_similarity(self, probes: Floats, gallery: Floats) -> Floats:
        raise NotImplementedError


def triplets(people: Integers, count: int) -> Integers:
    """Rows of an anchor, another vector of its person, and one of someone else."""
    rng, firsts = np.random.default_rng(0), np.flatnonzero(people[1:] == people[:-1])
    pairs = rng.permuted(np.resize(firsts, count)[:, None] + (0, 1), axis=1)
    rows = np.column_stack([pairs, rng.integers(len(people), size=count)])
    return np.asarray(rows[people[rows[:, 0]] != people[rows[:, 2]]])
