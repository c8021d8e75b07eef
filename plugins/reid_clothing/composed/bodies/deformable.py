"""Head, left and right torso, and upper legs: filters that may shift, learned by latent SVM."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reid_plugins import Floats

from ..interfaces import HEIGHT, WIDTH, Person
from .learned import Learned, edge_maps

_CELL, _REACH = 4, 2
# In cells: the usual top and left of each part, and its rows and columns.
_PARTS = ((1, 4, 5, 4), (6, 2, 9, 4), (6, 6, 9, 4), (16, 3, 8, 6))
_SHIFTS = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1).T


def _placings(person: Person) -> list[Floats]:
    """For each part, shifts × (edges under it…, less each squared shift)."""
    cells = cv2.blur(edge_maps(person), (_CELL + 2,) * 2)[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL]
    padded = np.pad(np.sqrt(cells.clip(0)), ((_REACH,) * 2, (_REACH,) * 2, (0, 0)))
    found = []
    for top, left, *size in _PARTS:
        windows = sliding_window_view(padded, size, (0, 1))
        under = windows[top + _REACH + _SHIFTS[:, 0], left + _REACH + _SHIFTS[:, 1]]
        found.append(np.hstack([under.reshape(len(_SHIFTS), -1), -(_SHIFTS**2)], dtype=np.float32))
    return found


class Deformable(Learned):
    shipped = "deformable.npz"

    def __call__(self, person: Person) -> Floats:
        parts = np.zeros((len(_PARTS), HEIGHT, WIDTH), np.float32)
        for index, placings in enumerate(_placings(person)):
            top, left, rows, columns = _PARTS[index]
            corner = _CELL * (
                (top, left) + _SHIFTS[(placings @ self.arrays[f"part{index}"]).argmax()]
            )
            (top, left), (bottom, right) = (
                corner.clip(0),
                corner + np.multiply(_CELL, (rows, columns)),
            )
            parts[index, top:bottom, left:right] = 1
        return parts

    @staticmethod
    def fit(people: Sequence[Person], rounds: int = 4) -> dict[str, np.ndarray]:
        """From crops alone. The non-people are the same crops, turned over and rolled."""
        from sklearn.svm import LinearSVC

        rng = np.random.default_rng(0)
        others = [
            Person(np.roll(p.raw[::-1], rng.integers((HEIGHT, WIDTH)), (0, 1))) for p in people
        ]
        placings = [
            np.array(each) for each in zip(*map(_placings, (*people, *others)), strict=True)
        ]
        weights = [np.append(np.zeros(each.shape[2] - 2), (1, 1)) for each in placings]
        for _ in range(rounds):
            best = [
                p[np.arange(len(p)), (p @ w).argmax(axis=1)]
                for p, w in zip(placings, weights, strict=True)
            ]
            machine = LinearSVC(C=0.005, dual=False).fit(
                np.hstack(best), np.repeat([1, 0], len(people))
            )
            weights = np.split(machine.coef_[0], np.cumsum([len(each) for each in weights])[:-1])
            for each in weights:
                # A shift must cost something, or a part would wander.
                each[-2:] = each[-2:].clip(0.004)
        return {f"part{index}": each.astype(np.float32) for index, each in enumerate(weights)}
