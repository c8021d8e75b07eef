"""Step 1, normalise: remove camera means, whiten, and apply adaptive T-norm over a cohort."""

import functools
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.template import unit_rows
from .entries import Entries

PEOPLE_FOR_A_MEAN = 12
"""With so many people, a measured mean counts as much as what was assumed before."""
# The cohort's closest may be the probe's own person, under a name and under anonymous ids.
_SKIPPED, _FEWEST_TAKEN, _SHARE_TAKEN = 2, 2, 0.05
_PEOPLE_AN_AXIS, _MOST_AXES, _WHITENED_PEOPLE = 8, 32, 320


def shrinkage_weight(people: int) -> float:
    """The weight of a mean that was measured on so many people, against its prior."""
    return people**2 / (people**2 + PEOPLE_FOR_A_MEAN**2)


class Centred(NamedTuple):
    """Vectors with their camera's mean removed."""

    vectors: Floats
    """Of length one."""
    site_left: Floats
    """How much of what all the site's people share each still holds, from 1 down to 0."""
    camera_left: Floats
    """Likewise, of what its own camera adds to that."""


class CameraMeans:
    """Each camera's mean vector, shrunk toward the site's, which is shrunk toward zero."""

    def __init__(
        self, seen: Entries, passing: Entries, known: Mapping[str, Sequence[float]]
    ) -> None:
        """`seen` gives the site's mean, and `passing` each camera's, unless that is `known`."""
        self._site, self._site_left = _shrunk(seen, np.zeros(1, np.float32))
        self._cameras = {
            camera: _shrunk(passing.take(np.flatnonzero(passing.cameras == camera)), self._site)
            for camera in set(passing.cameras.tolist()) - {""}
        } | {camera: (np.array(mean, np.float32), 0.0) for camera, mean in known.items()}
        self._axes = None
        firsts = np.unique(seen.people, return_index=True)[1]
        if len(firsts) > 2 * _PEOPLE_AN_AXIS:
            sample = seen.take(firsts[:: -(-len(firsts) // _WHITENED_PEOPLE)])
            self._axes = _widest_axes(self.removed_from(sample).vectors)

    def whitened(self, vectors: Floats) -> Floats:
        """Damp the directions in which the site varies most: mostly light, and fashion."""
        return vectors if self._axes is None else vectors - vectors @ self._axes.T @ self._axes

    def removed_from(self, entries: Entries) -> Centred:
        names, own = np.unique(entries.cameras, return_inverse=True)
        means, left = zip(
            *(self._cameras.get(name, (self._site, 1)) for name in names), strict=True
        )
        centred = self.whitened(entries.templates.unit - np.array(np.broadcast_arrays(*means))[own])
        lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(1e-6)
        camera_left = np.array(left, np.float32)[own]
        site_left = self._site_left * camera_left / lengths
        # Of a camera without a name, nothing more can be known than the site's mean.
        camera_left[entries.cameras == ""] = self._site_left
        return Centred(centred / lengths[:, None], site_left, camera_left)


def means_by_camera(entries: Entries) -> dict[str, list[float]]:
    """The mean vector of each named camera that has seen enough people."""
    return {
        camera: _mean_of_people(own).tolist()
        for camera in set(entries.cameras.tolist()) - {""}
        if len(set((own := entries.take(np.flatnonzero(entries.cameras == camera))).people))
        >= PEOPLE_FOR_A_MEAN
    }


def t_norm(standard: Floats, cohort: Floats) -> Floats:
    """Adaptive T-norm: each row, less the excess of that probe's highest scores in the cohort."""
    ranked, sizes = -np.sort(-cohort, axis=1), np.isfinite(cohort).sum(axis=1)
    excess = np.zeros((len(cohort), 1), np.float32)
    for size in np.unique(sizes[sizes >= _SKIPPED + _FEWEST_TAKEN]).tolist():
        ranks, expected = _highest_ranks(size)
        highest = ranked[sizes == size, ranks].mean(axis=1, keepdims=True)
        excess[sizes == size] = shrinkage_weight(size) * (highest - expected)
    return np.asarray(standard - excess)


@functools.cache
def _highest_ranks(size: int) -> tuple[slice, float]:
    """The ranks that T-norm averages, and the mean of standard normal scores there."""
    ranks = range(_SKIPPED, _SKIPPED + max(_FEWEST_TAKEN, round(_SHARE_TAKEN * size)))
    expected = np.mean([-NormalDist().inv_cdf((rank + 0.5) / size) for rank in ranks])
    return slice(ranks.start, ranks.stop), float(expected)


def _widest_axes(sample: Floats) -> Floats:
    """The principal axes, scaled so that removing them whitens a vector halfway."""
    count = min(_MOST_AXES, *(side // _PEOPLE_AN_AXIS for side in sample.shape))
    variances, mixes = np.linalg.eigh(sample @ sample.T)
    variances = variances[len(variances) - count - 1 :].clip(1e-9)
    axes = unit_rows(mixes[:, len(mixes) - count :].T @ sample)
    return np.asarray(axes * np.sqrt(1 - (variances[0] / variances[1:, None]) ** 0.25))


def _mean_of_people(entries: Entries) -> Floats:
    _, own, counts = np.unique(entries.people, return_inverse=True, return_counts=True)
    return np.asarray((1 / counts[own] / len(counts)).astype(np.float32) @ entries.templates.unit)


def _shrunk(entries: Entries, toward: Floats) -> tuple[Floats, float]:
    """The people's mean, shrunk `toward` a prior, and the prior's share in it."""
    if not (weight := shrinkage_weight(len(set(entries.people.tolist())))):
        return toward, 1
    return weight * _mean_of_people(entries) + (1 - weight) * toward, 1 - weight
