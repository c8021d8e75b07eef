"""Adds depth, and a skeleton, to the people whom a colour detector finds in an RGB-D source."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..contracts.arrays import Floats, Mask
from ..contracts.detector import Detections
from ..contracts.geometry import DepthView
from ..contracts.observation import Observation
from ..contracts.sensor import Body, Frame
from ..contracts.tracker import TrackedBox
from .annotators import Annotators
from .appearance import Appearance
from .colour_appearances import ColourAppearances
from .depth_appearances import face_of, facing_of
from .floor import FloorFinder
from .registration import registered
from .surfaces import at_a_jump, heights_over

LIFTING_INTERVAL = 0.06
"""Seconds. Fifteen skeletons a second show a stride as well as thirty do."""
# In metres: how far an outline in colour may miss the one in depth, and the soles' thickness.
_MISMATCH, _ABOVE_FLOOR = 0.06, 0.03
_COARSE = 3


class RgbdAppearances:
    """Makes the appearances of one source that has colour and depth, but tracks no bodies."""

    def __init__(self, in_colour: ColourAppearances, annotators: Annotators) -> None:
        self._in_colour, self._annotators = in_colour, annotators
        self._floors, self._is_anyone_there = FloorFinder(), False
        self._last, self._floor_at = -math.inf, dict[float, Floats | None]()

    def prepare(self, frame: Frame, found: Detections | None) -> None:
        """Choose the frames to lift, and decode them. It runs ahead, on the detector's thread."""
        self._is_anyone_there = bool(len(found.boxes)) if found else self._is_anyone_there
        is_due = frame.depth is not None and frame.time >= self._last + LIFTING_INTERVAL
        if self._is_anyone_there and is_due and frame.colour:
            frame.colour()
            self._last, self._floor_at[frame.time] = frame.time, self._floors.at(frame)

    def __call__(
        self, frame: Frame, found: Detections | None, tracks: Sequence[TrackedBox]
    ) -> list[Appearance]:
        # Silhouettes come from depth here, and at one rate.
        people = [replace(each, outline=None) for each in self._in_colour(frame, found, tracks)]
        if frame.time not in self._floor_at:
            return people
        floor = self._floor_at.pop(frame.time)
        return [self._with_depth(each, frame, floor) for each in people]

    def _with_depth(self, seen: Appearance, frame: Frame, floor: Floats | None) -> Appearance:
        rig, colour = frame.rig, frame.colour
        assert rig
        assert colour
        assert seen.box is not None
        if not (cut := registered(frame, seen.box)):
            return seen
        crop, view = cut
        [flat] = self._annotators([Observation(crops=[crop])], ("masks", "landmarks"))
        if not flat.masks or not (own := _own_pixels(view, flat.masks[0], floor)).any():
            return seen
        silhouette = own | (flat.masks[0] & (view.depth == 0))
        view = replace(view, depth=view.depth * own)
        [lifted] = self._annotators([replace(flat, depths=[view], floor=floor)], ("skeleton",))
        body = Body.of(seen.track, lifted.skeleton, 0) if lifted.skeleton else Body(seen.track)
        facing = facing_of(body)
        return replace(
            seen,
            facing=facing,
            face=face_of(colour, body, rig, facing),
            depth=functools.partial(_tight, view),
            silhouette=silhouette[_bounds(silhouette)],
            body=body,
            floor=body.floor_under(floor),
        )


def _own_pixels(view: DepthView, mask: Mask, floor: Floats | None) -> Mask:
    """The unbroken surfaces near the colour mask that lie mostly inside it."""
    if not len(inside := view.depth[mask & (view.depth > 0)]):
        return np.zeros_like(mask)
    distance = float(np.median(inside[::7]))
    side = 2 * round(_MISMATCH * view.lens.fx / distance) + 1
    around, is_known = cv2.dilate(mask.view(np.uint8), np.ones((side, side))) > 0, view.depth > 0
    if floor is not None:
        is_known &= heights_over(floor, view.depth, view.lens.rays()[view.window]) > _ABOVE_FLOOR
    near = around & is_known & (abs(view.depth - distance) < 1)
    # A wall close behind runs into the person with no jump. Each pixel goes to the nearer in depth.
    ours, theirs = (
        abs(view.depth - _local_mean(view.depth, each, 3 * side))
        for each in (near & mask, is_known & ~around)
    )
    near &= (ours < _MISMATCH) | ~(theirs < ours)
    count, labels = cv2.connectedComponents((near & ~at_a_jump(view.depth)).view(np.uint8), None, 4)
    sizes, within = (
        np.bincount(each, minlength=count) for each in (labels[near], labels[near & mask])
    )
    is_own = within > sizes / 2
    is_own[0] = False
    return np.asarray(is_own.take(np.asarray(labels, np.int32)))


def _local_mean(depth: Floats, mask: Mask, side: int) -> Floats:
    """NaN where the mask has no pixel near."""
    weights = mask[::_COARSE, ::_COARSE].astype(np.float32)
    values, size = depth[::_COARSE, ::_COARSE] * weights, (side // _COARSE | 1,) * 2
    sums, counts = cv2.blur(values, size), cv2.blur(weights, size)
    means = sums / np.where(counts > 1e-3, counts, np.float32("nan"))
    return np.asarray(cv2.resize(means, depth.shape[::-1], interpolation=cv2.INTER_NEAREST))


def _bounds(mask: Mask) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def _tight(view: DepthView) -> DepthView:
    rows, columns = _bounds(view.depth > 0)
    origin = view.origin[0] + columns.start, view.origin[1] + rows.start
    return replace(view, depth=view.depth[rows, columns], origin=origin)
