"""Finds the floor in a depth image, by RANSAC."""

import math

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.geometry import Intrinsics
from ..contracts.sensor import Frame

_POINTS, _GUESSES, _THICKNESS = 3000, 300, 0.03
_FLOOR_SECONDS = 2.0


class FloorFinder:
    """Keeps the floor of one depth source, and looks for it anew every two seconds."""

    def __init__(self) -> None:
        self._floor: Floats | None = None
        self._time = -math.inf

    def at(self, frame: Frame) -> Floats | None:
        """The sensor's own floor, or else the last that was found."""
        is_due = frame.floor is None and frame.time > self._time + _FLOOR_SECONDS
        if is_due and frame.depth is not None and frame.rig:
            found = find_floor(frame.depth, frame.rig.depth, frame.up)
            self._floor, self._time = self._floor if found is None else found, frame.time
        return self._floor if frame.floor is None else frame.floor


def find_floor(depth: Floats, lens: Intrinsics, up: Floats | None) -> Floats | None:
    """The widest level plane with next to nothing under it, or None if none is in view."""
    step = max(1, int((depth.size / _POINTS) ** 0.5))
    grid = lens.rays()[::step, ::step] * depth[::step, ::step, None]
    is_valid = np.isfinite(grid).all(axis=2) & (grid[..., 2] > 0) & (grid[..., 2] < 8)
    points = grid[is_valid]
    normals = np.cross(grid[2:, :-2] - grid[:-2, :-2], grid[:-2, 2:] - grid[:-2, :-2])
    spanned = is_valid[:-2, :-2] & is_valid[2:, :-2] & is_valid[:-2, 2:]
    normals, anchors = normals[spanned], grid[:-2, :-2][spanned]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    # Without gravity, any camera that looks down by up to 60° and is roughly level will do.
    is_level = normals @ up > 0.94 if up is not None else normals[:, 1] < -0.5
    is_level &= abs(normals[:, 0]) < 0.5
    if is_level.sum() < 20:
        return None
    chosen = np.flatnonzero(is_level)[:: -(-int(is_level.sum()) // _GUESSES)]
    heights = normals[chosen] @ points.T - (normals * anchors)[chosen].sum(axis=1, keepdims=True)
    support = (abs(heights) < _THICKNESS).sum(axis=1) - 3 * (heights < -0.15).sum(axis=1)
    on_it = abs(heights[support.argmax()]) < 2 * _THICKNESS
    for thickness in (_THICKNESS, _THICKNESS, _THICKNESS / 2):
        if on_it.sum() < 20:
            return None
        centre = points[on_it].mean(axis=0)
        _, spreads, axes = np.linalg.svd(points[on_it] - centre, full_matrices=False)
        breadth = spreads[1] / np.sqrt(on_it.sum())
        normal = axes[2] * -np.sign(axes[2] @ centre)
        height = (points - centre) @ normal
        on_it = abs(height) < thickness
    is_floor = breadth > 0.15 and (height < -0.15).mean() < 0.03 and normal[1] < -0.45
    # A sensor that stands on a desk sees the desk.
    is_floor &= -normal @ centre > 0.25
    return np.append(normal, -normal @ centre).astype(np.float64) if is_floor else None
