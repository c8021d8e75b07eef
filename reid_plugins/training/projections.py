"""Learned metrics that project vectors linearly: KISSME, XQDA, PCCA and PRDC."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..contracts.arrays import Floats, Integers
from ..contracts.template import squared_distances
from .metrics import Metric, triplets


def _principal_axes(vectors: Floats, count: int | None = None) -> Floats:
    """Dimensions × axes. Through the Gram matrix, since vectors are often few and long."""
    centred = vectors - vectors.mean(axis=0)
    variances, mixtures = np.linalg.eigh((centred @ centred.T).astype(np.float64))
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:count]
    return np.asarray(centred.T @ (mixtures[:, kept] / np.sqrt(variances[kept])).astype(np.float32))


def _pair_covariances(vectors: Floats, people: Integers) -> tuple[Floats, Floats]:
    """Of the differences within all matching pairs, and within all others."""
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    _, own, counts = np.unique(people, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), centred.shape[1]))
    np.add.at(sums, own, centred)
    within = (centred.T * counts[own]) @ centred - sums.T @ sums
    pairs = (counts * (counts - 1)).sum() / 2
    others = len(own) * (len(own) - 1) / 2 - pairs
    return within / pairs, (len(own) * centred.T @ centred - within) / others


class _Projecting(Metric):
    projection_: Floats

    def transform(self, vectors: Floats) -> Floats:
        return np.asarray(vectors @ self.projection_)

    def learned_similarity(self, probes: Floats, gallery: Floats) -> Floats:
        return -np.log1p(squared_distances(self.transform(probes), self.transform(gallery)))


class Kissme(_Projecting):
    """KISSME (Köstinger et al., 2012): the likelihood ratio of a difference under two Gaussians."""

    def __init__(self, dimensions: int | None = 50, ridge: float = 0.01) -> None:
        self.dimensions, self.ridge = dimensions, ridge

    def learn(self, vectors: Floats, people: Integers) -> None:
        from scipy.linalg import eigh

        axes = _principal_axes(vectors, self.dimensions)
        same, other = _pair_covariances(vectors @ axes, people)
        ridge = (self.ridge * np.trace(other) / len(other) + 1e-12) * np.eye(len(same))
        # Along these directions both are diagonal; where matches differ more, it learns nothing.
        ratios, directions = eigh(other, same + ridge)
        kept = ratios >= min(1, ratios[-1])
        gains = np.sqrt((1 - 1 / ratios[kept]).clip(1e-3))
        self.projection_ = axes @ (directions[:, kept] * gains).astype(np.float32)


class Xqda(Kissme):
    """XQDA (Liao et al., 2015): KISSME in the subspace that best parts genuine from impostor."""

    def __init__(self, dimensions: int | None = None, ridge: float = 0.08) -> None:
        super().__init__(dimensions, ridge)


def _descend(
    right: Floats,
    wrong: Floats,
    start: Floats,
    loss: Callable[[Floats, Floats], tuple[float, Floats, Floats]],
    steps: int,
) -> Floats:
    """`loss` takes both kinds of squared distance, and also gives its slope by each."""

    def cost(flat: Floats) -> tuple[float, Floats]:
        near, far = (each @ flat.reshape(start.shape).astype(np.float32) for each in (right, wrong))
        value, by_near, by_far = loss((near**2).sum(axis=1), (far**2).sum(axis=1))
        slope = right.T @ (near * by_near[:, None]) + wrong.T @ (far * by_far[:, None])
        return value, 2 * slope.ravel().astype(np.float64)

    found = minimize(cost, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(found.x.reshape(start.shape), np.float32)


class Pcca(_Projecting):
    """PCCA (Mignon and Jurie, 2012): a projection in which only genuine pairs are nearer than 1."""

    def __init__(self, dimensions: int = 40, sharpness: float = 3, steps: int = 25) -> None:
        self.dimensions, self.sharpness, self.steps = dimensions, sharpness, steps

    def learn(self, vectors: Floats, people: Integers) -> None:
        axes = _principal_axes(vectors, 200)
        anchors, right, wrong = (vectors @ axes)[triplets(people, 10 * len(people)).T]
        scale = max(float(np.linalg.norm(anchors - wrong, axis=1).mean()), 1e-9)

        def loss(near: Floats, far: Floats) -> tuple[float, Floats, Floats]:
            over, under = self.sharpness * (near - 1), self.sharpness * (1 - far)
            value = (np.logaddexp(0, over) + np.logaddexp(0, under)).sum() / self.sharpness
            return float(value), expit(over), -expit(under)

        start = np.eye(axes.shape[1], min(self.dimensions, axes.shape[1]))
        found = _descend(
            (anchors - right) / scale, (anchors - wrong) / scale, start, loss, self.steps
        )
        self.projection_ = axes @ found / np.float32(scale)


class Prdc(Metric):
    """PRDC (Zheng et al., 2011): makes a genuine pair likeliest to be nearer than an impostor."""

    def __init__(self, dimensions: int = 8, steps: int = 12) -> None:
        self.dimensions, self.steps = dimensions, steps

    def learn(self, vectors: Floats, people: Integers) -> None:
        rows = triplets(people, min(20 * len(people), 20_000_000 // vectors.shape[1]))
        anchors, right, wrong = vectors[rows.T]
        right, wrong = abs(anchors - right), abs(anchors - wrong)
        scale = np.float32(max(np.linalg.norm(wrong, axis=1).mean(), 1e-9))

        def loss(near: Floats, far: Floats) -> tuple[float, Floats, Floats]:
            return float(np.logaddexp(0, near - far).sum()), expit(near - far), -expit(near - far)

        shape = vectors.shape[1], min(self.dimensions, vectors.shape[1])
        start = np.random.default_rng(0).normal(1, 1, shape) / np.sqrt(shape[0])
        found = _descend(right / scale, wrong / scale, start, loss, self.steps)
        axes, lengths, _ = np.linalg.svd(found, full_matrices=False)
        self.mixtures_ = axes * lengths / scale

    def learned_similarity(self, probes: Floats, gallery: Floats) -> Floats:
        rows = [((abs(gallery - probe) @ self.mixtures_) ** 2).sum(axis=1) for probe in probes]
        return -np.log1p(np.reshape(rows, (len(probes), len(gallery))))
