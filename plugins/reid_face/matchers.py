"""Ways to compare a small face with enrolled ones. Each learns from the enrolled faces alone."""

import functools
from collections.abc import Iterator

import cv2
import numpy as np

from reid_plugins import Floats, Integers, Mask, squared_distances, unit_rows

_COLUMNS, _ROWS = 24, 30
_DIRECTIONS = np.array([f(np.arange(8) * np.pi / 4) for f in (np.cos, np.sin)], np.float32).T
# The deviations of zoom, roll, yaw, two shifts, and two slopes of light.
_CHANGES = (0.05, 0.09, 0.06, 0.038, 0.038, 0.5, 0.25)
_BATCH = 16
# Of multidimensional scaling. The last is λ: how much keeping distances counts.
_COMPONENTS, _ROUNDS, _KEEPING = 100, 10, 0.2
_VARIANTS, FACES_TO_LEARN_FROM = 800, 300


def shrunk(faces: Floats, width: int) -> Floats:
    """As they would look `width` pixels wide, on one grid."""
    down = _resizing(faces.shape[1], round(width * _ROWS / _COLUMNS), _ROWS)
    return _filtered(faces, down, _resizing(faces.shape[2], width, _COLUMNS)).clip(0)


def pixels(faces: Floats) -> Floats:
    rows = faces.reshape(len(faces), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def gradients(faces: Floats) -> Floats:
    """Which way the face darkens in each cell, which light changes little; and its shading."""
    return np.vstack([_gradients(faces[at : at + _BATCH]) for at in range(0, len(faces), _BATCH)])


def _gradients(faces: Floats) -> Floats:
    level = np.log(faces / (faces.mean(axis=(1, 2), keepdims=True) + 1e-6) + 0.3, dtype=np.float32)
    across, down = level @ _slope(_COLUMNS).T, _slope(_ROWS) @ level
    length = np.sqrt(across * across + down * down)
    strength = length / (
        _blurred(length, 3, np.s_[:]) + 0.3 * length.mean(axis=(1, 2), keepdims=True) + 1e-6
    )
    # Each direction's vote is the strength times the cubed cosine to it.
    scale = np.cbrt(strength) / (length + 1e-12)
    votes = (_DIRECTIONS @ np.array([across * scale, down * scale]).reshape(2, -1)).clip(0)
    cells = _blurred((votes * votes * votes).reshape(-1, _ROWS, _COLUMNS), 1.5, np.s_[1::3])
    edges = (
        cells.reshape(len(_DIRECTIONS), len(faces), -1).transpose(1, 2, 0).reshape(len(faces), -1)
    )
    return np.hstack(
        [0.4 * pixels(_blurred(level, 1, np.s_[::2])), unit_rows(np.sqrt(edges.clip(0)))]
    )


# Faces are so small that filters are fastest as matrices, on many faces at once.
def _filtered(faces: Floats, down: Floats, across: Floats) -> Floats:
    rows = faces.reshape(-1, faces.shape[2]) @ across.T
    return np.asarray(down @ rows.reshape(len(faces), -1, len(across)))


def _blurred(faces: Floats, deviation: float, kept: slice) -> Floats:
    return _filtered(faces, _blur(_ROWS, deviation)[kept], _blur(_COLUMNS, deviation)[kept])


@functools.cache
def _blur(size: int, deviation: float) -> Floats:
    unit = np.eye(size, dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(unit, (1, 0), 1, None, deviation, cv2.BORDER_REPLICATE))


@functools.cache
def _slope(size: int) -> Floats:
    unit = np.eye(size, dtype=np.float32)
    return np.asarray(cv2.Sobel(unit, -1, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE))


@functools.cache
def _resizing(size: int, through: int, to: int) -> Floats:
    small = cv2.resize(
        np.eye(size, dtype=np.float32), (size, through), interpolation=cv2.INTER_AREA
    )
    return np.asarray(cv2.resize(small, (size, to), interpolation=cv2.INTER_CUBIC))


def variants(faces: Floats, people: Integers) -> tuple[Floats, Integers]:
    """The faces as they might have been seen: mirrored, shifted, turned, and lit from one side."""
    count, rows, columns = faces.shape
    y, x = ((np.arange(n, dtype=np.float32) - (n - 1) / 2) / columns for n in (rows, columns))
    y = y[:, None]
    chosen = np.tile(np.arange(count), np.clip(_VARIANTS // count, 6, 100) // 2 * 2)
    changes = np.random.default_rng(0).normal(0, _CHANGES, (len(chosen), len(_CHANGES)))
    zoom, roll, yaw, right, down, side, top = changes.astype(np.float32).T[..., None, None]
    across = (1 + zoom) * x + yaw * np.cos(np.pi * x) + right + roll * y
    across[np.arange(len(chosen)) // count % 2 == 1] *= -1
    along = (1 + zoom) * y + down - roll * x
    grids = zip(
        chosen, across * columns + (columns - 1) / 2, along * columns + (rows - 1) / 2, strict=True
    )
    moved = [
        cv2.remap(faces[n], u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for n, u, v in grids
    ]
    return np.array(moved) * np.exp(side * x) * np.exp(top * y), people[chosen]


def _less_own_mean(rows: Floats, people: Integers) -> Floats:
    _, own, counts = np.unique(people, return_inverse=True, return_counts=True)
    members = (own == np.arange(len(counts))[:, None]).astype(np.float32)
    return np.asarray(rows - (members @ rows / counts[:, None].astype(np.float32))[own])


class Pixels:
    """The baseline: both sides at the probe's size, compared pixel by pixel."""

    def __init__(self, faces: Floats, people: Integers, width: int) -> None:
        self.width = width

    def probes(self, faces: Floats) -> Floats:
        return pixels(shrunk(faces, self.width))

    def enrolled(self, faces: Floats) -> list[Floats]:
        """One or more forms of each face; the nearest counts."""
        return [self.probes(faces)]


class Gradients(Pixels):
    """Gradients, with the directions damped in which one person's face varies."""

    def __init__(self, faces: Floats, people: Integers, width: int) -> None:
        self.width = width
        seen, whose = variants(faces, people)
        changes = _less_own_mean(gradients(shrunk(seen, width)), whose)
        scatter = changes.T @ changes
        unit = np.eye(len(scatter), dtype=np.float32)
        scatter = unit + scatter * len(scatter) / (3 * np.trace(scatter) + 1e-6)
        self._whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T

    def probes(self, faces: Floats) -> Floats:
        return np.asarray(gradients(shrunk(faces, self.width)) @ self._whitening)

    def enrolled(self, faces: Floats) -> list[Floats]:
        return [self.probes(faces), self.probes(np.ascontiguousarray(faces[..., ::-1]))]


class _TwoMappings(Pixels):
    """Small and full-size pixels, each with its own linear map into one space."""

    def __init__(self, faces: Floats, people: Integers, width: int) -> None:
        self.width = width
        seen, whose = variants(faces, people)
        low, high = pixels(shrunk(seen, width)), pixels(shrunk(seen, _COLUMNS))
        self._means = low.mean(axis=0), high.mean(axis=0)
        self._maps = self.learn(low - self._means[0], high - self._means[1], whose)

    def learn(self, low: Floats, high: Floats, people: Integers) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def probes(self, faces: Floats) -> Floats:
        return unit_rows((pixels(shrunk(faces, self.width)) - self._means[0]) @ self._maps[0])

    def enrolled(self, faces: Floats) -> list[Floats]:
        return [unit_rows((pixels(shrunk(faces, _COLUMNS)) - self._means[1]) @ self._maps[1])]


class Coupled(_TwoMappings):
    """A coupled metric: the maps under which one person's small and large faces agree most."""

    def learn(self, low: Floats, high: Floats, people: Integers) -> tuple[Floats, Floats]:
        whitenings, centres = [], []
        for rows in (low, high):
            spreads, axes = np.linalg.eigh(rows.T @ rows)
            whitenings.append(axes / np.sqrt(spreads.clip(0) + 2 * spreads.mean() + 1e-6))
            centres.append((rows - _less_own_mean(rows, people)) @ whitenings[-1])
        left, agreement, right = np.linalg.svd(centres[0].T @ centres[1])
        kept = agreement[:100] ** 0.5
        return whitenings[0] @ left[:, :100] * kept, whitenings[1] @ right[:100].T * kept


class Scaling(_TwoMappings):
    """Multidimensional scaling by iterative majorisation (Biswas, Bowyer and Flynn).

    A small and a full-size face are to lie as far apart as both would at full size, and closer if
    they are one person's.
    """

    def learn(self, low: Floats, high: Floats, people: Integers) -> tuple[Floats, Floats]:
        axes = [np.linalg.eigh(each.T @ each)[1][:, -_COMPONENTS:] for each in (low, high)]
        low, high = low @ axes[0], high @ axes[1]
        # Both start as the full-size face's own components.
        start = np.vstack([np.linalg.lstsq(low, high, rcond=1e-3)[0], np.eye(high.shape[1])])
        *_, maps = majorised(low, high, people[:, None] == people, start.astype(np.float32))
        first, second = np.split(maps, [low.shape[1]])
        return axes[0] @ first, axes[1] @ second


def majorised(low: Floats, high: Floats, is_same: Mask, maps: Floats) -> Iterator[Floats]:
    """Both maps, stacked, after each round. None raises λ Σ (q − d)² + (1 − λ) Σ same q².

    q is the distance between a mapped small and a mapped full-size face, and d theirs at full size.
    """

    def scatter(weights: Floats) -> Floats:
        """The sum over all pairs of a weight times the outer product of (low, −high)."""
        across = -low.T @ weights @ high
        own = (low.T * weights.sum(axis=1)) @ low, (high.T * weights.sum(axis=0)) @ high
        return np.block([[own[0], across], [across.T, own[1]]])

    wanted = np.sqrt(squared_distances(high, high))
    inverse = np.linalg.pinv(scatter(is_same * np.float32(1 - _KEEPING) + _KEEPING), 1e-6, True)
    for _ in range(_ROUNDS):
        first, second = np.split(maps, [low.shape[1]])
        found = np.sqrt(squared_distances(low @ first, high @ second))
        yield (maps := inverse @ (scatter(_KEEPING * wanted / found.clip(1e-6)) @ maps))


MATCHERS: dict[str, type[Pixels]] = {
    "gradients": Gradients,
    "pixels": Pixels,
    "coupled": Coupled,
    "mds": Scaling,
}
