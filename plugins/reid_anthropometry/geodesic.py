"""Shortest paths over the surface in a depth image.

A path along mesh edges zigzags, and comes out up to a third too long. Here the path is free to
cross the pixel grid: it has a few stations between its ends, each of which slides sideways, and
dynamic programming picks the shortest chain, coarsely and then finely.
"""

import cv2
import numpy as np

from reid_plugins import DepthView, Floats

_OFFSETS, _STATION_METRES = 21, 0.022
_JUMP = 0.06


def smooth_surface(view: DepthView) -> Floats:
    """The view's points, with sensor noise and steps evened out but edges and folds kept."""
    depth, known = view.depth, view.depth > 0
    if not known.any():
        return view.points()
    distance = float(np.median(depth[::2, ::2][known[::2, ::2]])) if known[::2, ::2].any() else 1
    reach = float(np.clip(0.011 * view.lens.fx / distance, 1, 4))
    smooth = cv2.bilateralFilter(depth, 2 * round(2 * reach) + 1, 0.03, reach)
    # Single pixels with no return, as dark cloth gives, are bridged.
    bridged = cv2.medianBlur(smooth, 3)
    smooth = np.where(known, smooth, np.where(bridged > 0, bridged, np.float32("nan")))
    return view.lens.rays()[view.window] * smooth[..., None]


def geodesic(surface: Floats, start: Floats, end: Floats) -> tuple[float, Floats] | None:
    """The length, and the path's pixels, between two pixels (column, row) of a grid of points.

    None if an end is off the surface, or a hole or a nearer thing lies in the way.
    """
    first, last = _at(surface, np.array([[start, end]]))[0]
    chord = float(np.linalg.norm(last - first))
    if not chord > 1e-4:
        return None
    stations = int(np.clip(chord / _STATION_METRES, 6, 40))
    along = np.linspace(0, 1, stations + 1)[:, None]
    path, sideways = start + along * (end - start), (end - start)[::-1] * (1, -1)
    slides = np.sin(np.pi * along) ** 0.5 * np.linspace(-1, 1, _OFFSETS)
    slides[-1] = 0
    for width in (0.25, 0.04):
        pixels = path[:, None] + width * slides[..., None] * sideways
        points = _at(surface, pixels)
        steps = np.sqrt(((points[1:, :, None] - points[:-1, None]) ** 2).sum(axis=3))
        steps[np.isnan(steps)] = np.inf
        lengths, came_from = np.zeros(_OFFSETS), []
        for step in steps:
            totals = step + lengths
            came_from.append(totals.argmin(axis=1))
            lengths = totals.min(axis=1)
        chosen = [0]
        for choices in reversed(came_from):
            chosen.append(choices[chosen[-1]])
        path = pixels[np.arange(stations + 1), chosen[::-1]]
    # Stations can step over what is thin, so the way between them is checked pixel by pixel.
    fine = np.linspace(0, stations, int(np.linalg.norm(end - start)) + 2)
    pixels = np.column_stack([np.interp(fine, np.arange(stations + 1), axis) for axis in path.T])
    rises = abs(np.diff(_at(surface, pixels[None])[0, :, 2]))
    if not (np.isfinite(lengths[0]) and rises.max() < _JUMP / 2):
        return None
    # Leaving the straight way by much means going round something.
    if abs((path - start) @ sideways).max() > 0.24 * (sideways @ sideways):
        return None
    return float(lengths[0]), path


def _at(surface: Floats, pixels: Floats) -> Floats:
    off = (np.nan,) * 3
    grid = pixels.astype(np.float32)
    return np.asarray(cv2.remap(surface, grid, None, cv2.INTER_LINEAR, borderValue=off), np.float32)
