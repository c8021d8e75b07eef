"""Ways to compare a small face with enrolled ones. Each learns from the enrolled faces alone."""

import cv2
import numpy as np

from reid_plugins import Floats, Integers, unit_rows

_COLUMNS, _ROWS = 24, 30
_DIRECTIONS = np.arange(8, dtype=np.float32) * np.float32(np.pi / 4)
_VARIANTS, FACES_TO_LEARN_FROM = 800, 300


def shrunk(faces: Floats, width: int) -> Floats:
    """As they would look `width` pixels wide, on one grid."""
    size = width, round(width * _ROWS / _COLUMNS)
    small = (cv2.resize(face, size, interpolation=cv2.INTER_AREA) for face in faces)
    grown = [cv2.resize(face, (_COLUMNS, _ROWS), interpolation=cv2.INTER_CUBIC) for face in small]
    return np.asarray(grown, np.float32).clip(0)


def pixels(faces: Floats) -> Floats:
    rows = faces.reshape(len(faces), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def gradients(faces: Floats) -> Floats:
    """Which way the face darkens in each cell, which light changes little; and its shading."""
    shades, cells = [], []
    for face in faces:
        level = np.log(face / (face.mean() + np.float32(1e-6)) + np.float32(0.3))
        across, down = (
            cv2.Sobel(level, -1, x, 1 - x, ksize=1, borderType=cv2.BORDER_REPLICATE) for x in (1, 0)
        )
        strength, angle = cv2.cartToPolar(across, down)
        strength /= _blurred(strength, 3) + 0.3 * strength.mean() + 1e-6
        votes = np.cos(angle[..., None] - _DIRECTIONS).clip(0)
        cells.append(_blurred(votes * votes * votes * strength[..., None], 1.5)[1::3, 1::3])
        shades.append(_blurred(level, 1)[::2, ::2])
    edges = unit_rows(np.sqrt(np.reshape(cells, (len(faces), -1)).clip(0)))
    return np.hstack([0.4 * pixels(np.array(shades)), edges])


def _blurred(image: np.ndarray, deviation: float) -> Floats:
    return np.asarray(
        cv2.GaussianBlur(image, (0, 0), deviation, borderType=cv2.BORDER_REPLICATE), np.float32
    )


def variants(faces: Floats, people: Integers) -> tuple[Floats, Integers]:
    """The faces as they might have been seen: mirrored, shifted, turned, and lit from one side."""
    rng, (rows, columns) = np.random.default_rng(0), faces.shape[1:]
    y, x = (
        np.mgrid[:rows, :columns] - np.array([rows - 1, columns - 1])[:, None, None] / 2
    ) / columns
    count = len(faces)
    chosen = np.tile(np.arange(count), np.clip(_VARIANTS // count, 6, 100) // 2 * 2)
    made = []
    for number, face in enumerate(faces[chosen]):
        zoom, roll, yaw, right, down = rng.normal(0, (0.05, 0.09, 0.06, 0.038, 0.038))
        across = (1 + zoom) * x + roll * y + yaw * np.cos(np.pi * x) + right
        along = (1 + zoom) * y - roll * x + down
        across = across * (-1 if number // count % 2 else 1)
        grid = np.dstack([across * columns + (columns - 1) / 2, along * columns + (rows - 1) / 2])
        moved = cv2.remap(
            face, grid.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        made.append(moved * np.exp(rng.normal(0, 0.5) * x + rng.normal(0, 0.25) * y))
    return np.array(made, np.float32), people[chosen]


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
