"""Person-free patches, from which the network learns to say "no person here"."""

import numpy as np
from numpy.typing import NDArray

from .augment import Pixels, to_network_size


def empty_patches(picture: Pixels, people: NDArray[np.bool_] | None, seed: int) -> list[Pixels]:
    """Up to 40 upright patches of `picture` that stay clear of the mask `people`."""
    rng = np.random.default_rng(seed)
    rows, columns = picture.shape[:2]
    patches = []
    for _ in range(40):
        height = max(2, int(rows * rng.uniform(0.15, 0.9)))
        width = min(columns, height // 2)
        top, left = rng.integers(rows - height + 1), rng.integers(columns - width + 1)
        window = np.s_[top : top + height, left : left + width]
        if people is None or people[window].mean() < 0.03:
            patches.append(to_network_size(picture[window]))
    return patches
