"""Person-free patches, which lend the people other backgrounds."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reid_plugins import IMAGE_SUFFIXES, Image, InputError, list_folder, read_image


def scenes_in(folder: Path) -> list[Image]:
    """From pictures of empty places, or from Penn-Fudan, whose masks say where people are."""
    has_masks = (folder / "PedMasks").is_dir()
    files = map(Path, list_folder(folder / "PNGImages" if has_masks else folder))
    patches = []
    for seed, file in enumerate(f for f in files if f.suffix.lower() in IMAGE_SUFFIXES):
        mask = folder / "PedMasks" / f"{file.stem}_mask.png"
        people = read_image(mask).max(axis=2) > 0 if has_masks else None
        patches += _empty_patches(read_image(file), people, seed)
    if not patches:
        raise InputError(f"{folder}: holds no pictures of scenery")
    return patches


def _empty_patches(picture: Image, people: NDArray[np.bool_] | None, seed: int) -> list[Image]:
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
            patches.append(picture[window])
    return patches
