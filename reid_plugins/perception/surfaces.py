"""What parts a depth image into surfaces: the floor, and jumps in depth."""

import cv2
import numpy as np

from ..contracts.arrays import Floats, Mask


def heights_over(floor: Floats, depth: Floats, rays: Floats) -> Floats:
    """Each pixel's height over the floor. `rays` are from `Intrinsics.rays`, for these pixels."""
    return np.asarray(cv2.transform(rays, floor[None, :3]) * depth + np.float32(floor[3]))


def at_a_jump(depth: Floats) -> Mask:
    """Pixels behind a much nearer neighbour, which parts things that only overlap in the image."""
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(99)), np.ones((3, 3), np.uint8))
    return np.asarray(depth > nearest * 1.02 + 0.04)
