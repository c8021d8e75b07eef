"""Metrics that weigh the absolute difference in each dimension."""

import numpy as np
from scipy.spatial.distance import cdist

from ..contracts.arrays import Floats, Integers
from .base import Metric, triplets
from .weights import boosted_weights, ranksvm_weights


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
    def __init__(self, rounds: int = 600) -> None:
        self.rounds = rounds

    def weigh(self, leads: Floats) -> Floats:
        return boosted_weights(leads, self.rounds)


class RankSvm(_Weighing):
    """An ensemble: each member learns from a part of the triplets, and boosting joins them."""

    def __init__(self, members: int = 4, cost: float = 0.003) -> None:
        self.members, self.cost = members, cost

    def weigh(self, leads: Floats) -> Floats:
        leads = leads / max(float(leads.std()), 1e-9) / np.float32(leads.shape[1] ** 0.25)
        parts = np.array_split(leads, self.members)
        members = np.array([ranksvm_weights(each, self.cost) for each in parts])
        shares = boosted_weights(leads @ members.T, 2 * self.members)
        return np.asarray((shares + shares.mean() + 1e-9) @ members)
