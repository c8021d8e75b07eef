"""Resizes pictures quickly."""

import cv2
import numpy as np

from ..contracts.arrays import Image


def resized(picture: Image, columns: int, rows: int) -> Image:
    """A copy at that size, by halving and interpolating: as smooth as averaging, and quicker."""
    while len(picture) >= 2 * rows and min(picture.shape[:2]) > 1:
        even = picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = np.asarray(cv2.resize(even, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(picture, (columns, rows)), np.uint8)
