"""Learned metrics: their base class, and those that weigh each dimension's difference."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from ..contracts.arrays import Floats, Integers
from ..contracts.template import unit_rows
from ..scoring.weights import boosted_weights, ranksvm_weights

_FEWEST_PAIRS, _MOST_VECTORS = 8, 2000


class Metric(BaseEstimator):  # type: ignore[misc]
    """Base class of learned metrics, which are scikit-learn estimators.

    Subclasses write `learn` and `learned_similarity`. Until it has seen eight genuine pairs, it is
    the cosine.
    """

    def fit(self, vectors: Floats, people: ArrayLike) -> Self:
        """Learn from vectors and the person of each."""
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
        """Score probes × gallery; higher is more alike."""
        if getattr(self, "has_learned_", False):
            return self.learned_similarity(probes, gallery)
        return unit_rows(probes) @ unit_rows(gallery).T

    def score(self, vectors: Floats, people: ArrayLike) -> float:
        """The share whose nearest other vector is of their own person, for model selection."""
        scores, people = self.similarity(vectors, vectors), np.asarray(people)
        np.fill_diagonal(scores, -np.inf)
        return float((people[scores.argmax(axis=1)] == people).mean())

    def learn(self, vectors: Floats, people: Integers) -> None:
        """Learn from vectors in which each person's are next to each other."""
        raise NotImplementedError

    def learned_similarity(self, probes: Floats, gallery: Floats) -> Floats:
        """Score probes × gallery by what `learn` has found."""
        raise NotImplementedError


def triplets(people: Integers, count: int) -> Integers:
    """Rows of an anchor, another vector of its person, and one of someone else."""
    rng, firsts = np.random.default_rng(0), np.flatnonzero(people[1:] == people[:-1])
    pairs = rng.permuted(np.resize(firsts, count)[:, None] + (0, 1), axis=1)
    rows = np.column_stack([pairs, rng.integers(len(people), size=count)])
    return np.asarray(rows[people[rows[:, 0]] != people[rows[:, 2]]])


class _Weighing(Metric):
    def weigh(self, leads: Floats) -> Floats:
        raise NotImplementedError

    def learn(self, vectors: Floats, people: Integers) -> None:
        rows = triplets(people, min(20 * len(people), 20_000_000 // vectors.shape[1]))
        anchors, right, wrong = vectors[rows.T]
        self.weights_ = self.weigh(abs(anchors - wrong) - abs(anchors - right))

    def learned_similarity(self, probes: Floats, gallery: Floats) -> Floats:
        scores = np.zeros((len(probes), len(gallery)))
        for sign in (1, -1):
            if (own := sign * self.weights_ > 0).any():
                sides = (each[:, own] * self.weights_[own] for each in (probes, gallery))
                scores -= sign * cdist(*sides, "cityblock")
        return scores


class AdaBoost(_Weighing):
    """A weighted L1 distance whose weights come from boosting (Gray and Tao, 2008)."""

    def __init__(self, rounds: int = 600) -> None:
        self.rounds = rounds

    def weigh(self, leads: Floats) -> Floats:
        return boosted_weights(leads, self.rounds)


class RankSvm(_Weighing):
    """A weighted L1 distance from a boosted ensemble of ranking SVMs (Prosser et al., 2010)."""

    def __init__(self, members: int = 4, cost: float = 0.003) -> None:
        self.members, self.cost = members, cost

    def weigh(self, leads: Floats) -> Floats:
        leads = leads / max(float(leads.std()), 1e-9) / np.float32(leads.shape[1] ** 0.25)
        parts = np.array_split(leads, self.members)
        members = np.array([ranksvm_weights(each, self.cost) for each in parts])
        shares = boosted_weights(leads @ members.T, 2 * self.members)
        return np.asarray((shares + shares.mean() + 1e-9) @ members)
