"""Geometry of boxes, which are rows of left, top, right and bottom."""

import numpy as np

from ..contracts.arrays import Floats


def overlaps(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """For each pair of boxes: intersection over union, and the covered share of the first."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0).prod(axis=2)
    ours, theirs = ((b[:, 2:] - b[:, :2]).prod(axis=1).clip(1e-6) for b in (first, second))
    return shared / (ours[:, None] + theirs - shared), shared / ours[:, None]


def box_pixels(box: Floats, shape: tuple[int, ...], margin: float = 0) -> tuple[slice, slice]:
    """The rows and columns of a box in a picture, with a `margin` in heights of the box."""
    left, top, right, bottom = box.tolist()
    air = margin * (bottom - top)

    def span(low: float, high: float, size: int) -> slice:
        start = min(max(round(low - air), 0), size - 1)
        return slice(start, min(max(round(high + air), start + 1), size))

    return span(top, bottom, shape[0]), span(left, right, shape[1])
