"""Finds the face in a loose face crop with no model, by its likeness to a sketch of one."""

import cv2
import numpy as np

from reid_plugins import Floats, Image

_WIDTH, _HEIGHT, _MARGIN = 24, 30, 3
_LEAST_LIKENESS = 0.38
# What all faces share. From the middle and from the top, half its width and height, its light.
_MARKS = (
    (0.17, 0.575, 0.085, 0.04, -0.7),  # eyes
    (0.18, 0.49, 0.11, 0.025, -0.4),  # brows
    (0, 0.37, 0.2, 0.07, 0.35),  # forehead
    (0, 0.64, 0.05, 0.12, 0.3),  # nose
    (0, 0.81, 0.07, 0.025, -0.3),  # nostrils
    (0.2, 0.72, 0.09, 0.07, 0.3),  # cheeks
    (0, 0.945, 0.12, 0.03, -0.45),  # mouth
)


def _slopes(grey: np.ndarray, blur: float) -> Floats:
    """The direction of each edge, nearly whatever its contrast."""
    smooth = cv2.GaussianBlur(grey, (0, 0), blur)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    strength = cv2.magnitude(across, down)
    return np.asarray(
        np.dstack([across, down]) / (strength + strength.mean() / 2 + 1e-6)[..., None]
    )


def _sketch() -> Floats:
    y, x = (np.mgrid[:_HEIGHT, :_WIDTH] + 0.5) / _WIDTH
    x = abs(x - 0.5)
    marks = sum(
        v * np.exp(-(((x - a) / w) ** 2 + ((y - b) / h) ** 2) / 2) for a, b, w, h, v in _MARKS
    )
    outline = 0.55 / (1 + np.exp(12 * (1 - np.hypot(x / 0.43, (y - 0.7) / 0.5))))
    slopes = _slopes((marks - outline).astype(np.float32), 0.6)
    return np.asarray(slopes / (slopes**2).sum())


_SKETCH = _sketch()


def place_of_face(picture: Image) -> tuple[float, float, float] | None:
    """The width, left and top of the face's framing, if anything near the middle looks like one."""
    rows, columns = picture.shape[:2]
    shrink = min(1, 128 / min(rows, columns))
    grey = cv2.resize(
        cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), None, None, shrink, shrink, cv2.INTER_AREA
    )
    levels = np.log(grey.astype(np.float32) + 20)
    best, place = _LEAST_LIKENESS, None
    widths = min(columns, rows) * 0.92 ** np.arange(-3, 16)
    for width in widths[widths >= 11]:
        scale = _WIDTH / width
        method = cv2.INTER_AREA if scale < shrink else cv2.INTER_CUBIC
        slopes = _slopes(
            cv2.resize(levels, None, None, scale / shrink, scale / shrink, method), 0.8
        )
        slopes = np.pad(slopes, ((2 * _MARGIN,) * 2, (_MARGIN,) * 2, (0, 0)))
        if slopes.shape[0] < _HEIGHT or slopes.shape[1] < _WIDTH:
            continue
        likeness = cv2.matchTemplate(slopes, _SKETCH, cv2.TM_CCORR)
        y, x = np.ogrid[: likeness.shape[0], : likeness.shape[1]]
        lefts, tops = (x - _MARGIN) / scale, (y - 2 * _MARGIN) / scale
        astray = ((lefts + width / 2) / columns - 0.5) ** 2 + (
            (tops + 0.65 * width) / rows - 0.5
        ) ** 2
        merit = likeness - astray
        row, column = np.unravel_index(merit.argmax(), merit.shape)
        if merit[row, column] > best:
            # The sketch fits the face a little inside its edge.
            best = merit[row, column]
            place = 1.05 * width, lefts[0, column] - 0.025 * width, tops[row, 0] - 0.035 * width
    return place
