"""Turns a depth detector's people into appearances, with depth views, crops and faces."""

import functools
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ..contracts.arrays import Image
from ..contracts.detector import Detections
from ..contracts.geometry import DepthView
from ..contracts.sensor import Body, Frame, Rig
from ..contracts.tracker import TrackedBox
from .appearance import Appearance, Crop

_FACING_THE_SENSOR = 0.75


def depth_appearances(
    frame: Frame, found: Detections | None, tracks: Sequence[TrackedBox]
) -> list[Appearance]:
    """One for each person whom the detector has segmented, and for the sensor's other bodies."""
    bodies, appearances = {body.id: body for body in frame.bodies or ()}, []
    for track in tracks:
        if found and track.detection is not None:
            body = bodies.pop(track.id, None) or Body(track.id)
            appearances.append(_segmented(body, frame, found, track.detection))
    floor = found.floor if found else None
    for body in bodies.values():
        own = frame.floor if frame.depth is None else body.floor_under(floor)
        appearances.append(Appearance(track=body.id, body=body, floor=own))
    return appearances


def _segmented(body: Body, frame: Frame, found: Detections, row: int) -> Appearance:
    rig, box, mask = frame.rig, found.boxes[row], found.masks[row]
    assert rig
    assert frame.depth is not None
    left, top = box[:2].astype(int).tolist()
    window = np.s_[top : top + mask.shape[0], left : left + mask.shape[1]]
    own, origin = frame.depth[window] * mask, (left, top)
    if body.mask is not None and own.any():
        # A sensor's mask spills onto what lies behind the person.
        own[own > np.median(own[own > 0][::5]) + 0.7] = 0
    view = functools.partial(DepthView, own, rig.depth, origin, frame.time)
    colour, facing = frame.colour, facing_of(body)
    if colour and rig.colour:
        points = (rig.depth.rays()[window][::4, ::4] * own[::4, ::4, None]).reshape(-1, 3)
        pixels = rig.colour_pixels(points[points[:, 2] > 0]).T
        box = np.concatenate([pixels.min(axis=1), pixels.max(axis=1)]) if pixels.size else box
    return Appearance(
        track=body.id,
        box=box,
        clarity=found.visible[row] if len(found.visible) else 1,
        facing=facing,
        crop=colour and (lambda: _crop(colour(), view(), rig, body)),
        face=colour and face_of(colour, body, rig, facing),
        depth=view,
        silhouette=mask,
        body=body,
        floor=body.floor_under(found.floor),
    )


def facing_of(body: Body) -> float:
    """As in `Appearance.facing`."""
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


def face_of(
    colour: Callable[[], Image], body: Body, rig: Rig, facing: float
) -> Callable[[], Image | None] | None:
    """Cuts the face from the picture, for someone who faces the sensor."""
    shows_face = facing > _FACING_THE_SENSOR and "head" in body.joints
    return (lambda: _face(colour(), body, rig)) if shows_face else None


def _face(picture: Image, body: Body, rig: Rig) -> Image | None:
    """A loose square around the head."""
    centre = body.positions[body.joints.index("nose" if "nose" in body.joints else "head")]
    corners = rig.colour_pixels(centre + np.array([[-0.18, -0.18, 0], [0.18, 0.18, 0]]))
    if not ((corners >= 0) & (corners < picture.shape[1::-1])).all():
        return None
    (left, top), (right, bottom) = corners.round().astype(int)
    return picture[top:bottom, left:right] if min(right - left, bottom - top) >= 8 else None
