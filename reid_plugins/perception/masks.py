"""Estimates a person's mask without a network: from the moving pixels, or from colours."""

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..io.resizing import resized
from .boxes import box_pixels

_ROWS, _COLUMNS = 64, 32
_Y, _X = np.mgrid[:_ROWS, :_COLUMNS] / np.array([_ROWS - 1, _COLUMNS - 1])[:, None, None]
# How likely each place of a box, with a little air around it, is to be on the person.
_HALF_WIDTH = np.interp(
    _Y, (0.03, 0.07, 0.17, 0.24, 0.55, 0.93, 0.99), (-0.1, 0.1, 0.12, 0.27, 0.27, 0.2, -0.1)
)
_PRIOR = (1 / (1 + np.exp((abs(_X - 0.5) - _HALF_WIDTH) * 16))).astype(np.float32)
_HALVES = (_Y > 0.52) * 512
MARGIN, STRIDE_MARGIN = 0.05, 0.14
"""Around a box, in its heights: for a crop, and for legs at full stride."""
TALLEST_CROP = 320


def shrunk(picture: Image, tallest: int = TALLEST_CROP) -> Image:
    """A copy with at most so many rows."""
    scale = min(1, tallest / len(picture))
    size = max(1, round(picture.shape[1] * scale)), max(1, round(len(picture) * scale))
    return resized(picture, *size)


def from_foreground(
    foreground: Mask, box: Floats, shape: tuple[int, ...], margin: float
) -> Mask | None:
    """The moving pixels in a box; None if too few, as for someone who has long stood still."""
    own = foreground[box_pixels(box * len(foreground) / shape[0], foreground.shape, margin)]
    return (
        own.copy()
        if own.sum() > 0.15 * (box[2:] - box[:2]).prod() * (len(foreground) / shape[0]) ** 2
        else None
    )


def estimate_mask(crop: Image) -> Mask:
    """Estimate a person's mask in a crop, from the colours commoner in its middle than around."""
    small = cv2.resize(crop, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    bins = (small.astype(np.intp) >> 5) @ (64, 8, 1) + _HALVES
    belief = _PRIOR
    for _ in range(3):
        on, off = (np.bincount(bins.ravel(), each.ravel(), 1024) for each in (belief, 1 - belief))
        odds = ((on / on.sum() + 1e-4) / (off / off.sum() + 1e-4))[bins] * _PRIOR / (1.001 - _PRIOR)
        belief = cv2.GaussianBlur((odds / (1 + odds)).astype(np.float32), (3, 3), 0)
    return np.asarray(cv2.resize(belief, crop.shape[1::-1]) > 0.5)
