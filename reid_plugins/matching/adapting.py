"""Adapts a vector cue to a site at match time, from the gallery's vectors alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..contracts.arrays import Floats, Integers
from ..contracts.template import unit_rows

PEOPLE_FOR_A_MEAN = 6
"""The mean of fewer people says more about them than about the camera."""
_PEOPLE_FOR_DAMPING, _PEOPLE_A_DIRECTION, _MOST_DIRECTIONS, _SAMPLE = 20, 8, 32, 512


class SiteSpace:
    """Removes what each camera adds to everyone, and damps the directions that vary most.

    Those are mostly lighting, and looks that many people share.
    """

    def __init__(
        self,
        vectors: Floats,
        people: Integers,
        cameras: Sequence[str | None],
        known_means: Mapping[str, Sequence[float]],
    ) -> None:
        self._site = _mean(vectors, people, 0)
        seen_by = np.array(cameras, object)
        self._by_camera = {
            camera: _mean(vectors[seen_by == camera], people[seen_by == camera], self._site)
            for camera in set(cameras) - {None}
        } | {camera: np.array(mean, np.float32) for camera, mean in known_means.items()}
        rows = np.unique(people, return_index=True)[1]
        rows = rows[:: -(-len(rows) // _SAMPLE)]
        count = min(_MOST_DIRECTIONS, len(rows) // _PEOPLE_A_DIRECTION, vectors.shape[1] // 8)
        self._directions = np.zeros((0, vectors.shape[1]), np.float32)
        self._damping = np.zeros(0, np.float32)
        if count and len(rows) > _PEOPLE_FOR_DAMPING:
            sample = self._centred(vectors[rows], seen_by[rows].tolist())
            # Both products have the same eigenvalues, and the smaller is quicker.
            is_tall = len(sample) > sample.shape[1]
            variances, axes = np.linalg.eigh(sample.T @ sample if is_tall else sample @ sample.T)
            variances, axes = variances[-count - 1 :].clip(1e-9), axes[:, -count:].T
            self._directions = unit_rows(axes if is_tall else axes @ sample)
            self._damping = 1 - (variances[0] / variances[1:]) ** 0.25

    def __call__(self, vectors: Floats, cameras: Sequence[str | None]) -> Floats:
        return unit_rows(self.damped(self._centred(vectors, cameras)))

    def damped(self, vectors: Floats) -> Floats:
        """In place."""
        vectors -= (vectors @ self._directions.T * self._damping) @ self._directions
        return vectors

    def _centred(self, vectors: Floats, cameras: Sequence[str | None]) -> Floats:
        rows = {camera: row for row, camera in enumerate(set(cameras))}
        means = np.array([self._by_camera.get(camera, self._site) for camera in rows])
        means = means[[rows[camera] for camera in cameras]]
        return np.asarray(np.subtract(vectors, means, out=means))


def mean_of_people(vectors: Floats, people: Integers) -> Floats:
    """Each person counts once."""
    _, own, counts = np.unique(people, return_inverse=True, return_counts=True)
    return np.asarray((1 / counts[own] / len(counts)).astype(np.float32) @ vectors)


def _mean(vectors: Floats, people: Integers, fallback: Floats | int) -> Floats:
    trust = max(0, 1 - PEOPLE_FOR_A_MEAN / len(set(people)))
    return np.asarray(trust * mean_of_people(vectors, people) + (1 - trust) * fallback, np.float32)
