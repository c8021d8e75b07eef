"""A decomposable triangulated graph, fitted to the edges by dynamic programming."""

import functools

import cv2
import numpy as np

from reid_plugins import Floats

from ..interfaces import HEIGHT, WIDTH, BodyModel, Person, polygons

# Rungs down the body, each a left and a right vertex. Every three vertices in a row are a triangle.
_RUNGS = ((4, 6), (20, 8), (34, 13), (52, 13), (70, 12), (96, 10), (122, 9))
_MODEL = np.array([(23.5 + side * half, row) for row, half in _RUNGS for side in (-1, 1)])
_SHIFTS = np.array([(across, down) for across in range(-10, 11, 2) for down in (-3, 0, 3)])
_PLACES = (_MODEL[:, None] + _SHIFTS).clip(0, (WIDTH - 1, HEIGHT - 1))


@functools.cache
def _distortions() -> Floats:
    """For each triangle and placing of its vertices: how unevenly its affine map stretches."""
    costs = []
    for first in range(len(_MODEL) - 2):
        a, b, c = _PLACES[first][:, None, None], _PLACES[first + 1][:, None], _PLACES[first + 2]
        sides = np.stack(np.broadcast_arrays(b - a, c - a), axis=-1)
        maps = sides @ np.linalg.inv((_MODEL[first + 1 : first + 3] - _MODEL[first]).T)
        area = np.linalg.det(maps)
        uneven = np.arccosh(((maps**2).sum(axis=(3, 4)) / 2 / area.clip(1e-3)).clip(1))
        costs.append(uneven**2 + 0.5 * np.log(area.clip(1e-3)) ** 2)
    return np.array(costs, np.float32)


@functools.cache
def _outline_pixels() -> np.ndarray:
    """Along the side of each triangle that lies on the body's outline, for each pair of places."""
    shares = np.linspace(0, 1, 6)[:, None]
    points = _PLACES[:-2, :, None, None] * (1 - shares) + _PLACES[2:, None, :, None] * shares
    return np.asarray(points.round().astype(np.intp) @ (1, WIDTH))


class Triangulated(BodyModel):
    stiffness: float = 2.0

    def __call__(self, person: Person) -> Floats:
        v = self.vertices(person)
        return polygons(np.stack([v[:-2:2], v[1:-2:2], v[3::2], v[2::2]], axis=1))

    def vertices(self, person: Person) -> Floats:
        edges = cv2.Canny(cv2.GaussianBlur(person.raw, (3, 3), 0), 40, 100)
        away = np.minimum(cv2.distanceTransform(cv2.bitwise_not(edges), cv2.DIST_L2, 3), 5)
        data = away.ravel()[_outline_pixels()].mean(axis=3)
        # Each step eliminates the first vertex, which no other triangle has.
        best, choices = np.zeros((len(_SHIFTS),) * 2), []
        for shape, outline in zip(_distortions(), data, strict=True):
            total = best[:, :, None] + self.stiffness * shape + outline[:, None]
            choices.append(total.argmin(axis=0))
            best = total.min(axis=0)
        path = [int(each) for each in np.unravel_index(best.argmin(), best.shape)]
        for choice in reversed(choices):
            path.insert(0, choice[path[0], path[1]])
        return np.asarray(_PLACES[np.arange(len(path)), path])
