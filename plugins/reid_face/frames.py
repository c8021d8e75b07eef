"""Joins several frames of one face into one picture."""

import contextlib
from collections.abc import Sequence

import cv2
import numpy as np

from reid_plugins import Floats

from .alignment import Found

WIDTH, HEIGHT = 32, 40
_ROUNDS = 12


def grey_face(found: Found) -> Floats:
    """With a mean of one, so that frames at other exposures can be mixed."""
    grey = cv2.cvtColor(found.framed(WIDTH, HEIGHT), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray((grey + 1) / (grey.mean() + 1))


def quality_of(found: Found, face: Floats) -> float:
    """From size, turn and blur."""
    size = np.interp(found.width, (6, 12, 16, 32), (0.1, 0.4, 0.7, 1))
    # Detail that a face of this size could show, against its coarse shading.
    fine = max(0.8, 0.7 * WIDTH / found.width)
    bands = [cv2.GaussianBlur(face, (0, 0), fine * factor) for factor in (0.5, 1, 4)]
    sharpness = (bands[0] - bands[1]).std() / ((bands[1] - bands[2]).std() + 1e-3)
    return float(size * np.clip(1.3 - 2 * found.turn, 0, 1) * np.clip(sharpness / 0.2, 0.1, 1))


def pooled(faces: Sequence[Floats], weights: Floats) -> Floats:
    return np.asarray(np.average(_registered(faces, weights), axis=0, weights=weights), np.float32)


def super_resolved(faces: Sequence[Floats], weights: Floats, width: float) -> Floats:
    """Iterative back-projection (Irani and Peleg): the face whose blur best explains the frames."""
    mean = pooled(faces, weights)
    blur, estimate = 0.45 * WIDTH / width, mean.copy()
    # Each frame more allows more detail to be restored before noise takes over.
    for _ in range(min(_ROUNDS, 2 * len(faces))):
        miss = mean - cv2.GaussianBlur(estimate, (0, 0), blur)
        estimate += cv2.GaussianBlur(miss, (0, 0), blur)
    return estimate.clip(0)


def _registered(faces: Sequence[Floats], weights: Floats) -> list[Floats]:
    """Each moved onto the best one, to a fraction of a pixel."""
    best = faces[int(np.argmax(weights))]
    return [face if face is best else _moved_onto(best, face) for face in faces]


def _moved_onto(best: Floats, face: Floats) -> Floats:
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3
    warp = np.eye(2, 3, dtype=np.float32)
    with contextlib.suppress(cv2.error):
        _, fit = cv2.findTransformECC(best, face, warp.copy(), cv2.MOTION_EUCLIDEAN, criteria)
        warp = np.asarray(fit, np.float32) if abs(fit[:, 2]).max() < WIDTH / 4 else warp
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(face, warp, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32)
