"""Appearances from sensors that give skeletons, depth, or both."""

import functools
import itertools
import math

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image
from ..contracts.lens import DepthView
from ..contracts.sensor import Body, Frame, Rig
from .appearance import Appearance, Crop
from .depth_masks import Cutout, cutout_of, find_people, grow_from_skeleton
from .floor import find_floor

_FLOOR_SECONDS, _LOST_SECONDS = 2.0, 1.0
_FACING_THE_SENSOR = 0.75


class DepthFollower:
    """Trusts the sensor's own body ids; without any, follows surfaces from frame to frame."""

    def __init__(self) -> None:
        self._floor: Floats | None = None
        self._floor_time = -math.inf
        self._places: dict[str, tuple[float, Floats]] = {}
        self._ids = itertools.count(1)

    def __call__(self, frame: Frame) -> list[Appearance]:
        depth, rig = frame.depth, frame.rig
        if depth is None or rig is None:
            return [Appearance(track=b.id, body=b, floor=frame.floor) for b in frame.bodies or ()]
        if frame.bodies is not None and not frame.bodies:
            return []
        if frame.floor is None and frame.time > self._floor_time + _FLOOR_SECONDS:
            found = find_floor(depth, rig.depth, frame.up)
            self._floor, self._floor_time = self._floor if found is None else found, frame.time
        floor = self._floor if frame.floor is None else frame.floor
        if frame.bodies is None:
            cutouts = find_people(depth, rig.depth, floor, frame.up)
            people = zip(self._named(cutouts, frame.time, depth, rig), cutouts, strict=True)
            return [_appearance(Body(id_), each, frame, depth, rig, floor) for id_, each in people]
        appearances = []
        for body in frame.bodies:
            own_floor = floor if _stands_on(body, floor) else None
            if body.mask is None:
                cutout = grow_from_skeleton(body, depth, rig.depth, own_floor)
            else:
                cutout = cutout_of(body.mask, np.s_[0:, 0:], depth.shape, 1)
            appearances.append(
                _appearance(body, cutout, frame, depth, rig, own_floor)
                if cutout
                else Appearance(track=body.id, body=body, floor=own_floor, clarity=0)
            )
        return appearances

    def _named(self, cutouts: list[Cutout], time: float, depth: Floats, rig: Rig) -> list[str]:
        places = [
            np.nanmedian((rig.depth.rays()[c.window] * depth[c.window][..., None])[c.mask][::7], 0)
            for c in cutouts
        ]
        self._places = {k: v for k, v in self._places.items() if time - v[0] < _LOST_SECONDS}
        pairs = sorted(
            (float(np.linalg.norm(place - before)), index, id_)
            for index, place in enumerate(places)
            for id_, (then, before) in self._places.items()
            if np.linalg.norm(place - before) < 0.35 + 2 * (time - then)
        )
        ids: dict[int, str] = {}
        for _, index, id_ in pairs:
            if index not in ids and id_ not in ids.values():
                ids[index] = id_
        named = [ids.get(index) or str(next(self._ids)) for index in range(len(places))]
        self._places |= {id_: (time, place) for id_, place in zip(named, places, strict=True)}
        return named


def _stands_on(body: Body, floor: Floats | None) -> bool:
    """A table top, or a floor in other axes, would give a wrong height."""
    if floor is None:
        return False
    feet = [row for row, name in enumerate(body.joints) if name.startswith(("ankle", "foot"))]
    lowest = np.fmin.reduce(body.positions[feet] @ floor[:3] + floor[3], initial=np.nan)
    return not abs(lowest - 0.05) > 0.3


def _appearance(
    body: Body, cutout: Cutout, frame: Frame, depth: Floats, rig: Rig, floor: Floats | None
) -> Appearance:
    rows, columns = cutout.window
    own, origin = depth[cutout.window] * cutout.mask, (int(columns.start), int(rows.start))
    if body.mask is not None and own.any():
        # A sensor's mask spills onto what lies behind the person.
        own[own > np.median(own[own > 0][::5]) + 0.7] = 0
    view = functools.partial(DepthView, own, rig.depth, origin, frame.time)
    box = np.array([columns.start, rows.start, columns.stop, rows.stop], float)
    colour, facing = frame.colour, _facing(body)
    if colour and rig.colour:
        points = (rig.depth.rays()[cutout.window][::4, ::4] * own[::4, ::4, None]).reshape(-1, 3)
        pixels = rig.colour_pixels(points[points[:, 2] > 0]).T
        box = np.concatenate([pixels.min(axis=1), pixels.max(axis=1)]) if pixels.size else box
    shows_face = facing > _FACING_THE_SENSOR and "head" in body.joints
    return Appearance(
        track=body.id,
        box=box,
        clarity=float(cutout.visible),
        facing=facing,
        crop=colour and (lambda: _crop(colour(), view(), rig, body)),
        face=(lambda: _face(colour(), body, rig)) if colour and shows_face else None,
        depth=view,
        silhouette=cutout.mask,
        body=body,
        floor=floor,
    )


def _facing(body: Body) -> float:
    if not {"shoulder_left", "shoulder_right"} <= set(body.joints):
        return 0.0
    left, right = (body.positions[body.joints.index(f"shoulder_{s}")] for s in ("left", "right"))
    across, away = (left - right)[::2], (left + right)[::2]
    cosine = (across[0] * away[1] - across[1] * away[0]) / max(
        math.hypot(*across) * math.hypot(*away), 1e-9
    )
    return float(np.nan_to_num(cosine))


def _crop(picture: Image, view: DepthView, rig: Rig, body: Body) -> Crop | None:
    """The person in the colour image, with the mask and joints carried over from depth."""
    pixels = rig.colour_pixels(view.points()[view.depth > 0])
    pixels = pixels[((pixels >= 0) & (pixels < picture.shape[1::-1])).all(axis=1)].astype(int)
    if len(pixels) < 50:
        return None
    low, high = pixels.min(axis=0), pixels.max(axis=0) + 1
    tall = high[1] - low[1]
    # Framed as a person detector would: a little air, and no narrower than 2 to 5.
    margin = np.array([max(0.03 * tall, (0.4 * tall - high[0] + low[0]) / 2), 0.02 * tall])
    (left, top), (right, bottom) = (low - margin).clip(0).astype(int), (high + margin).astype(int)
    crop = picture[top:bottom, left:right]
    mask = np.zeros(crop.shape[:2], np.uint8)
    mask[pixels[:, 1] - top, pixels[:, 0] - left] = 1
    gap = 2 * math.ceil((rig.colour or rig.depth).fx / rig.depth.fx) + 1
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((gap, gap), np.uint8))
    scale = min(1, 320 / len(crop))
    places = scale * (rig.colour_pixels(body.positions) - (left, top))
    joints = dict(zip(body.joints, map(tuple, places), strict=True))
    if scale < 1:
        small = cv2.resize(np.dstack([crop, closed]), None, None, scale, scale, cv2.INTER_AREA)
        return np.asarray(small[..., :3], np.uint8), small[..., 3] > 0, joints
    return crop, closed.view(bool), joints


def _face(picture: Image, body: Body, rig: Rig) -> Image | None:
    """A loose square around the head."""
    centre = body.positions[body.joints.index("nose" if "nose" in body.joints else "head")]
    corners = rig.colour_pixels(centre + np.array([[-0.18, -0.18, 0], [0.18, 0.18, 0]]))
    if not ((corners >= 0) & (corners < picture.shape[1::-1])).all():
        return None
    (left, top), (right, bottom) = corners.round().astype(int)
    return picture[top:bottom, left:right] if min(right - left, bottom - top) >= 8 else None
