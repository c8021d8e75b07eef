"""Sixteen-bit depth images."""

from pathlib import Path

import numpy as np

from reid_plugins import Floats, InputError, Intrinsics, open_image, read_bytes


def read_levels(path: Path, lens: Intrinsics) -> np.ndarray:
    """The numbers in a one-channel image of the lens's size."""
    try:
        levels = np.asarray(open_image(read_bytes(path)))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if levels.shape != (lens.height, lens.width):
        size = " × ".join(map(str, (*levels.shape[1::-1], *levels.shape[2:])))
        raise InputError(f"{path.name} is {size}, not one channel of {lens.width} × {lens.height}")
    return levels


def in_metres(levels: np.ndarray, units_a_metre: float = 1000) -> Floats:
    """Some drivers write the largest number, not zero, where they saw nothing."""
    depth = levels.astype(np.float32)
    depth *= np.float32(1 / units_a_metre)
    depth[~((depth > 0) & (depth < min(60, 65534 / units_a_metre)))] = 0
    return depth
