"""A face's five landmarks, and the pictures that are cut out by them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from reid_plugins import Floats, Image

# Each is the eyes, the nose and the corners of the mouth, from the picture's left.
TEMPLATE = np.array(
    [[0.3156, 0.4616], [0.6826, 0.4616], [0.5003, 0.6405], [0.3495, 0.8247], [0.6534, 0.8247]],
    np.float32,
)
"""In the square that the face network takes, as shares of its side."""
FRAMING = np.array([[0.329, 0.575], [0.671, 0.575], [0.5, 0.765], [0.362, 0.945], [0.638, 0.945]])
"""In the framing of the other matchers, ear to ear and hair to chin, as shares of its width."""
ASPECT = 1.25


@dataclass(frozen=True)
class Found:
    picture: Image
    points: Floats | None
    """5 × 2, in the picture's pixels, whose corner is 0, 0. None if the face fills the picture."""
    sureness: float = 1.0

    @cached_property
    def placing(self) -> Floats:
        """2 × 3, from `FRAMING` to the picture."""
        if self.points is None:
            rows, columns = self.picture.shape[:2]
            return np.array([[columns, 0, 0], [0, rows / ASPECT, 0]])
        return similarity(FRAMING, self.points)

    @property
    def width(self) -> float:
        return float(np.hypot(*self.placing[:, 0]))

    @property
    def turn(self) -> float:
        """How far the nose is from between the eyes, in eye distances."""
        if self.points is None:
            return 0
        left, right, nose = self.points[:3] @ (1, 1j)
        if abs(right - left) <= 0.2 * self.width:
            return 1
        return abs(float(((nose - (left + right) / 2) / (right - left)).real))

    def framed(self, width: int, height: int, view: Floats | None = None) -> Image:
        """`view` (2 × 3) maps the result's pixels to the framing; the whole of it by default."""
        view = np.diag([1 / width, ASPECT / height, 1])[:2] if view is None else view
        return sampled(self.picture, self.placing @ np.vstack([view, (0, 0, 1)]), width, height)

    def aligned(self, side: int) -> Image:
        """With its landmarks on `TEMPLATE`."""
        points = moved(FRAMING, self.placing) if self.points is None else self.points
        return sampled(self.picture, similarity(TEMPLATE * side, points), side, side)


def similarity(source: Floats, target: Floats) -> Floats:
    """2 × 3: the turn, scale and shift that bring the points nearest to their targets."""
    ours, theirs = source @ (1, 1j), target @ (1, 1j)
    spread = ours - ours.mean()
    factor = np.vdot(spread, theirs - theirs.mean()) / np.vdot(spread, spread)
    columns = np.array([factor, 1j * factor, theirs.mean() - factor * ours.mean()])
    return np.array([columns.real, columns.imag])


def moved(points: Floats, matrix: Floats) -> Floats:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def sampled(picture: Image, matrix: Floats, width: int, height: int) -> Image:
    """`matrix` (2 × 3) maps the result to the picture; in both, the corner is 0, 0."""
    # Drawn large and then shrunk, since a warp does not average.
    factor = min(max(1, round(float(np.hypot(*matrix[:, 0])))), 8)
    linear = matrix[:, :2] / factor
    warp = np.column_stack([linear, matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5])
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (width * factor, height * factor)
    large = cv2.warpAffine(picture, warp, size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
