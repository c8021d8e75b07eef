"""Where the face is in a picture, as a transform to one framing: ear to ear, hair to chin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from reid_plugins import Floats, Image

from .sketch import place_of_face
from .yunet import YuNet

ASPECT = 1.25
# Eyes, nose and the corners of the mouth, in widths of the framing.
LANDMARKS = np.array([[0.329, 0.575], [0.671, 0.575], [0.5, 0.765], [0.362, 0.945], [0.638, 0.945]])
_TIGHT = 0.7


@dataclass(frozen=True)
class Found:
    picture: Image
    placing: Floats
    """2 × 3, from the framing, in its widths, to the picture's pixels (whose corner is 0, 0)."""
    turn: float = 0.0
    """How far the nose is from between the eyes, in eye distances."""
    sureness: float = 1.0

    @property
    def width(self) -> float:
        return float(np.hypot(*self.placing[:, 0]))

    def framed(self, width: int, height: int, view: Floats | None = None) -> Image:
        """`view` (2 × 3) maps the result's pixels to the framing; the whole of it by default."""
        view = np.diag([1 / width, ASPECT / height, 1])[:2] if view is None else view
        matrix = self.placing @ np.vstack([view, (0, 0, 1)])
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
        # Drawn large and then shrunk, since a warp does not average.
        factor = max(1, round(float(np.hypot(*matrix[:, 0]))))
        matrix[:, :2] /= factor
        matrix[:, 2] -= matrix[:, :2].sum(axis=1) * (factor - 1) / 2
        flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (width * factor, height * factor)
        large = cv2.warpAffine(self.picture, matrix, size, None, flags, cv2.BORDER_REPLICATE)
        return np.asarray(
            cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), np.uint8
        )


def in_crops(crops: Sequence[Image], yunet: YuNet) -> list[Found | None]:
    # On a small face, landmarks a pixel astray spoil the framing.
    return [
        found and replace(found, sureness=float(np.interp(found.width, (18, 40), (0.1, 1))))
        for found in _in_pictures(list(map(_head_of, crops)), yunet)
    ]


def _head_of(crop: Image) -> tuple[Image, float]:
    """With how much to enlarge it, since YuNet misses small faces."""
    rows, columns = crop.shape[:2]
    tall = min(rows, max(round(0.3 * rows), round(0.55 * columns) if rows < 1.6 * columns else 0))
    # The cost goes with the area, and in a small crop only a face that fills the head counts.
    height, width = (64, 64) if rows <= 140 else (96, 128)
    wide = min(columns, tall * width // height)
    left = (columns - wide) // 2
    return crop[: max(1, tall), left : left + max(1, wide)], height / max(1, tall)


def _in_pictures(pictures: Sequence[tuple[Image, float]], yunet: YuNet) -> list[Found | None]:
    resized: list[Any] = []
    for picture, scale in pictures:
        rows, columns = (max(1, round(side * scale)) for side in picture.shape[:2])
        method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
        resized.append(cv2.resize(picture, (columns, rows), interpolation=method))
    return [
        _own_face(picture, faces, scale, seen.shape[1]) if len(faces) else None
        for (picture, scale), seen, faces in zip(pictures, resized, yunet(resized), strict=True)
    ]


def _own_face(picture: Image, faces: Floats, scale: float, columns: int) -> Found:
    """The sure one near the middle."""
    off_centre = abs(faces[:, 0] + faces[:, 2] / 2 - columns / 2) / columns
    marks = faces[(faces[:, 14] - off_centre).argmax(), 4:14].reshape(5, 2) / scale
    ours, theirs = (each @ (1, 1j) for each in (LANDMARKS, marks))
    spread, middle = ours - ours.mean(), theirs.mean()
    similarity = np.vdot(spread, theirs - middle) / np.vdot(spread, spread)
    placing = np.array([similarity, 1j * similarity, middle - similarity * ours.mean()])
    eyes = theirs[1] - theirs[0]
    turn = ((theirs[2] - theirs[:2].mean()) / eyes).real if abs(eyes) > 0.2 * abs(similarity) else 1
    return Found(picture, np.array([placing.real, placing.imag]), abs(float(turn)))


def in_face_picture(picture: Image, yunet: YuNet | None) -> Found | None:
    """A tight crop is taken as it is: at a few pixels, that beats any guess at landmarks."""
    rows, columns = picture.shape[:2]
    whole = Found(picture, np.array([[columns, 0, 0], [0, rows / ASPECT, 0]]))
    if min(rows, columns) < 20:
        return whole
    side = 96 if max(rows, columns) < 200 else 224
    found = _in_pictures([(picture, side / max(rows, columns))], yunet)[0] if yunet else None
    if not found and (place := place_of_face(picture)):
        width, left, top = place
        found = Found(picture, np.array([[width, 0, left], [0, width, top]]))
    if not found and not yunet:
        # The sketch misses some true faces, so the user's word stands.
        return replace(whole, sureness=0.3)
    return found and (found if found.width < _TIGHT * columns else whole)
