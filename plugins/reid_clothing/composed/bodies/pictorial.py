"""Pictorial structures: boosted shape-context detectors, joined by a kinematic tree."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from reid_plugins import Floats, Integers

from ..interfaces import HEIGHT, WIDTH, Person, limbs
from .fixed import LIMB_WIDTHS, limb_ends
from .learned import ORIENTATIONS, Learned, edge_maps

# In the order of `limb_ends`: each part's parent, and which of the parent's ends it hangs from.
_PARENTS, _PARENT_ENDS, _OWN_ENDS = (0, 0, 0, 0, 2, 3), (0, 0, 1, 1, 1, 1), (0, 1, 0, 0, 0, 0)
_TURN, _PAD, _STATES_A_PART = np.pi / ORIENTATIONS, 40, 350
# Column, row, and turns from upright.
_STATES = np.mgrid[3:WIDTH:3, 2:HEIGHT:3, -1:2].reshape(3, -1).T
_RING = np.exp(2j * np.pi * np.arange(8) / 8)
_CONTEXT = np.r_[0, 4 * _RING[::2], 9 * _RING]
# A shape context at both ends and the middle of a part: its place, blur level and orientation.
_ALONG, _BIN, _ORIENTATION = np.mgrid[-1:2, : len(_CONTEXT), :ORIENTATIONS].reshape(3, -1)


def _maps(person: Person) -> Floats:
    edges = edge_maps(person)
    levels = np.array([cv2.GaussianBlur(edges, (0, 0), blur) for blur in (1.5, 3)])
    return np.pad(levels, ((0, 0), (_PAD,) * 2, (_PAD,) * 2, (0, 0)))


def _indices(states: Integers, length: float, features: Integers) -> Integers:
    """States × features: where in the flattened maps each value is."""
    turns = states[:, 2:]
    offsets = (_CONTEXT[_BIN] + 1j * _ALONG * length / 3)[features] * np.exp(1j * _TURN * turns)
    columns, rows = (
        (states[:, i, None] + o).round().astype(int) + _PAD
        for i, o in enumerate((offsets.real, offsets.imag))
    )
    index = (
        (_BIN[features] > 4).astype(int),
        rows,
        columns,
        (_ORIENTATION[features] + turns) % ORIENTATIONS,
    )
    shape = 2, HEIGHT + 2 * _PAD, WIDTH + 2 * _PAD, ORIENTATIONS
    return np.asarray(np.ravel_multi_index(np.broadcast_arrays(*index), shape, mode="clip"))


def _ends(states: Floats | Integers, length: float) -> Floats:
    half = (
        length / 2 * np.column_stack([-np.sin(_TURN * states[:, 2]), np.cos(_TURN * states[:, 2])])
    )
    return np.stack([states[:, :2] - half, states[:, :2] + half], axis=1)


def _at_the_joint(part: int, states: Floats | Integers, lengths: Floats, is_parent: bool) -> Floats:
    """A state moved to the joint between `part` and its parent, where relations are Gaussian."""
    own, end = (_PARENTS[part], _PARENT_ENDS[part]) if is_parent else (part, _OWN_ENDS[part])
    return np.column_stack([_ends(states, lengths[own])[:, end], states[:, 2]])


def _gaussian(samples: Floats) -> Floats:
    """The mean, then the precision; no tighter than the grid of states."""
    return np.vstack(
        [samples.mean(axis=0), np.linalg.inv(np.cov(samples.T) + np.diag([4, 4, 0.3]))]
    )


def _log_density(values: Floats | Integers, gaussian: Floats) -> Floats:
    centred = values - gaussian[0]
    return np.asarray(-0.5 * (centred @ gaussian[1:] * centred).sum(axis=-1), np.float32)


class Pictorial(Learned):
    shipped = "pictorial.npz"

    def __call__(self, person: Person) -> Floats:
        ends = self.ends(person)
        return limbs(ends[:, 0], ends[:, 1], LIMB_WIDTHS)

    def ends(self, person: Person) -> Floats:
        """Of the likeliest configuration, found exactly by passing maxima up the tree."""
        maps, (states, indices, priors) = _maps(person).ravel(), self._tables
        stumps = zip(indices, self.arrays["thresholds"], self.arrays["votes"], strict=True)
        beliefs = [(maps[own] > thresholds) @ votes for own, thresholds, votes in stumps]
        choices = {}
        for part in range(len(states) - 1, 0, -1):
            total = priors[part] + beliefs[part]
            choices[part] = total.argmax(axis=1)
            beliefs[_PARENTS[part]] += total.max(axis=1)
        chosen = [(beliefs[0] + priors[0]).argmax()]
        for part in range(1, len(states)):
            chosen.append(choices[part][chosen[_PARENTS[part]]])
        found = zip(states, chosen, self.arrays["lengths"], strict=True)
        return np.array([_ends(own[[at]], length)[0] for own, at, length in found])

    @cached_property
    def _tables(self) -> tuple[list[Integers], list[Integers], list[Floats]]:
        lengths, places = self.arrays["lengths"], self.arrays["places"]
        states = [_STATES[np.argsort(-_log_density(_STATES, p))[:_STATES_A_PART]] for p in places]
        priors: list[Floats] = [_log_density(states[0], places[0]) / 2]
        for part in range(1, len(states)):
            own = _at_the_joint(part, states[part], lengths, False)
            parent = _at_the_joint(part, states[_PARENTS[part]], lengths, True)
            priors.append(_log_density(own - parent[:, None], self.arrays["joints"][part]))
        return states, list(map(_indices, states, lengths, self.arrays["features"])), priors

    @staticmethod
    def fit(people: Sequence[Person], stumps: int = 80) -> dict[str, np.ndarray]:
        """From crops with landmarks."""
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        rng, ends = np.random.default_rng(0), np.array([limb_ends(each) for each in people])
        along = ends[:, :, 1] - ends[:, :, 0]
        lengths = np.linalg.norm(along, axis=2).mean(axis=0)
        truth = np.dstack(
            [ends.mean(axis=2), np.arctan2(-along[..., 0], along[..., 1]) / _TURN]
        ).swapaxes(0, 1)
        maps, detectors, joints = [_maps(each).ravel() for each in people], [], []
        for part, true in enumerate(truth):
            parent = _at_the_joint(part, truth[_PARENTS[part]], lengths, True)
            joints.append(_gaussian(_at_the_joint(part, true, lengths, False) - parent))
            turns = np.exp(2j * np.pi * rng.random((len(true), 3))) * rng.uniform(
                6, 18, (len(true), 3)
            )
            astray = np.dstack([turns.real, turns.imag, rng.integers(-1, 2, turns.shape)])
            states = (
                (true[:, None] + np.hstack([np.zeros_like(astray[:, :1]), astray]))
                .round()
                .astype(int)
            )
            rows = [
                m[_indices(own, lengths[part], np.arange(len(_BIN)))]
                for m, own in zip(maps, states, strict=True)
            ]
            stump = DecisionTreeClassifier(max_depth=1, max_features=40)
            boosted = AdaBoostClassifier(stump, n_estimators=stumps, random_state=0)
            boosted.fit(np.concatenate(rows), np.tile([1, 0, 0, 0], len(true)))
            table = np.zeros((3, stumps))
            for index, (each, weight) in enumerate(
                zip(boosted.estimators_, boosted.estimator_weights_, strict=False)
            ):
                low, high = each.tree_.value[1:, 0].argmax(axis=1)
                table[:, index] = (
                    each.tree_.feature[0],
                    each.tree_.threshold[0],
                    weight * (high - low) / 2,
                )
            detectors.append(table)
        features, thresholds, votes = np.array(detectors, np.float32).swapaxes(0, 1)
        priors = {
            "lengths": lengths,
            "places": np.array(list(map(_gaussian, truth))),
            "joints": np.array(joints),
        }
        return priors | {"features": features.astype(int), "thresholds": thresholds, "votes": votes}
