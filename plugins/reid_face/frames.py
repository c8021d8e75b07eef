"""Joins several frames of one face into one picture."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from reid_plugins import Floats, Image

from .alignment import ASPECT, Found, moved

WIDTH, HEIGHT = 32, 40
_ROUNDS = 6
# The deviation of the light that one pixel gathers, in pixels.
_SPREAD = 0.4


def grey_face(found: Found) -> Floats:
    """With a mean of one, so that frames at other exposures can be mixed."""
    grey = _grey(found.framed(WIDTH, HEIGHT))
    return np.asarray(grey / grey.mean())


def quality_of(found: Found, face: Floats) -> float:
    """From size, turn and blur."""
    size = np.interp(found.width, (6, 12, 16, 32), (0.1, 0.4, 0.7, 1))
    # Detail that a face of this size could show, against its coarse shading.
    fine = max(0.8, 0.7 * WIDTH / found.width)
    bands = [cv2.GaussianBlur(face, (0, 0), fine * factor) for factor in (0.5, 1, 4)]
    sharpness = (bands[0] - bands[1]).std() / ((bands[1] - bands[2]).std() + 1e-3)
    return float(size * np.clip(1.3 - 2 * found.turn, 0, 1) * np.clip(sharpness / 0.2, 0.1, 1))


def pooled(faces: Sequence[Floats], weights: Floats) -> Floats:
    """The mean, once each is moved onto the best one."""
    return _mean(faces, _registrations(faces, weights), weights)


def super_resolved(found: Sequence[Found], faces: Sequence[Floats], weights: Floats) -> Floats:
    """Iterative back-projection (Irani and Peleg), from each frame's own pixels.

    The estimate is blurred, moved and sampled as each frame was, and what it misses of the frame's
    pixels is spread back onto it. `faces` are the frames as `grey_face` gives them.
    """
    warps = _registrations(faces, weights)
    estimate, shares = _mean(faces, warps, weights), weights / weights.sum()
    views = [_View.of(*each) for each in zip(found, warps, strict=True)]
    # Each frame more allows more detail to be restored before noise takes over.
    for _ in range(min(_ROUNDS, 2 * len(faces))):
        misses = np.array([each.back_projected_miss(estimate) for each in views])
        estimate += np.tensordot(shares, misses, 1)
    return estimate.clip(0)


class _View(NamedTuple):
    """How one frame came about."""

    pixels: Floats
    placing: Floats
    """2 × 3, from the estimate's pixels to the frame's."""
    blur: float
    """The deviation of a pixel's point spread, in the estimate's pixels."""

    @classmethod
    def of(cls, found: Found, warp: Floats) -> Self:
        # From pixels' centres to shares of the framing, whose corner is 0, 0, and back again.
        framing = np.diag([1 / WIDTH, ASPECT / HEIGHT, 1]) @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
        placing = found.placing @ framing @ np.vstack([warp, (0, 0, 1)]) - [[0, 0, 0.5]] * 2
        corners = moved(np.array([[0, 0], [WIDTH, 0], [0, HEIGHT], [WIDTH, HEIGHT]]), placing)
        (left, top), (right, bottom) = corners.min(axis=0).clip(0), corners.max(axis=0) + 2
        picture = found.picture[int(top) : int(bottom), int(left) : int(right)]
        placing[:, 2] -= int(left), int(top)
        light = _grey(found.framed(WIDTH, HEIGHT)).mean()
        return cls(_grey(picture) / light, placing, _SPREAD * WIDTH / found.width)

    def back_projected_miss(self, estimate: Floats) -> Floats:
        size, blurred = self.pixels.shape[::-1], cv2.GaussianBlur(estimate, (0, 0), self.blur)
        simulated = cv2.warpAffine(blurred, self.placing, size, borderValue=(np.nan,))
        miss = np.nan_to_num(self.pixels - simulated)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(miss, self.placing, (WIDTH, HEIGHT), flags=flags), "f")


def _grey(picture: Image) -> Floats:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 1


def _mean(faces: Sequence[Floats], warps: Sequence[Floats], weights: Floats) -> Floats:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    registered = [
        cv2.warpAffine(face, warp, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REPLICATE)
        for face, warp in zip(faces, warps, strict=True)
    ]
    return np.asarray(np.average(np.array(registered), axis=0, weights=weights), np.float32)


def _registrations(faces: Sequence[Floats], weights: Floats) -> list[Floats]:
    """For each, 2 × 3 from the best one's pixels to its own, to a fraction of a pixel."""
    best, still = faces[int(np.argmax(weights))], np.eye(2, 3, dtype=np.float32)
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3

    def onto(face: Floats) -> Floats:
        with contextlib.suppress(cv2.error):
            _, fit = cv2.findTransformECC(best, face, still.copy(), cv2.MOTION_EUCLIDEAN, criteria)
            return np.asarray(fit, np.float32) if abs(fit[:, 2]).max() < WIDTH / 4 else still
        return still

    return [still if face is best else onto(face) for face in faces]
