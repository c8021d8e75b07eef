"""Ways to compare a small face with enrolled ones. Each learns from the enrolled faces alone."""

import functools

import cv2
import numpy as np

from reid_plugins import Floats, Integers, unit_rows

_COLUMNS, _ROWS = 24, 30
_DIRECTIONS = np.array([f(np.arange(8) * np.pi / 4) for f in (np.cos, np.sin)], np.float32).T
# The deviations of zoom, roll, yaw, two shifts, and two slopes of light.
_CHANGES = (0.05, 0.09, 0.06, 0.038, 0.038, 0.5, 0.25)
_BATCH = 16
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
    """Multidimensional scaling: small faces are placed to keep the full-size faces' distances."""

    def learn(self, low: Floats, high: Floats, people: Integers) -> tuple[Floats, Floats]:
        from sklearn.linear_model import Ridge

        # Classical scaling of distances in which one person's own variation is shrunk.
        drawn_in = high - 0.8 * _less_own_mean(high, people)
        places = drawn_in @ np.linalg.eigh(drawn_in.T @ drawn_in)[1][:, -100:]
        first, second = (
            Ridge(1, fit_intercept=False).fit(each, places).coef_.T for each in (low, high)
        )
        return first, second


MATCHERS: dict[str, type[Pixels]] = {
    "gradients": Gradients,
    "pixels": Pixels,
    "coupled": Coupled,
    "mds": Scaling,
}
