"""A person's height in one depth image: from the floor to the crown, if they stand upright."""

import cv2
import numpy as np

from reid_plugins import Abstention, DepthView, Floats, Mask, Skeleton

from .pooling import Measure
from .pose import STANDING, both, straightness
from .trackers import tracker_of

# A disc of this radius fits in a head, but not in a hand, an arm or a stick.
_HEAD_RADIUS = 0.06
# One standard error, in metres: from shoes, hair and the sensor's scale; from soles in place of a
# floor; and, with no joints to show otherwise, from bent knees or hair that returns no depth.
_DRESSED, _NO_FLOOR, _NO_JOINTS = 0.025, 0.03, 0.025
_MOST_SWAY, _LOWEST_LEVEL = 0.13, 0.15
NOT_UPRIGHT = Abstention("the person does not stand upright")
NO_FEET = Abstention("the feet are hidden or out of view, so the pose is unknown")
NO_CROWN = Abstention("the top of the head is hidden, out of view, or returns no depth")


def long_axis(points: Floats) -> Floats:
    axis = np.linalg.eigh(np.cov(points[::5].T))[1][:, -1]
    return np.asarray(axis * -np.sign(axis[1]) if abs(axis[1]) > 0.5 else np.array([0.0, -1, 0]))


def stature(
    view: DepthView, points: Floats, ground: Floats, pose: Skeleton | None, is_floor: bool
) -> Measure | Abstention:
    """`points` are the view's, and `ground` is the plane of the floor, or else of the soles."""
    up, is_known = ground[:3], np.isfinite(points[..., 0])
    heights, pixel = points @ up + ground[3], float(np.median(points[is_known, 2])) / view.lens.fy
    bulk = _without_thin_parts(is_known, _HEAD_RADIUS / pixel)
    if bulk.sum() < 20 or (view.origin[1] == 0 and bulk[0].any()):
        return NO_CROWN
    if not is_floor and view.window[0].stop >= view.lens.height:
        return NO_FEET
    # The crown is about as far behind the highest point in view as a pixel is above it.
    height = float(np.sort(heights[bulk])[-3] + pixel / 2)
    if pose:
        slack = _slack_of_joints(pose, ground, height)
    else:
        slack = _slack_of_surface(points[bulk], heights[is_known].min(), ground, height)
    if isinstance(slack, Abstention) or not 0.8 < height < 2.4:
        return slack if isinstance(slack, Abstention) else NOT_UPRIGHT
    errors = _DRESSED, pixel, slack, 0 if is_floor else _NO_FLOOR
    return Measure(height, float(np.linalg.norm(errors)))


def _without_thin_parts(mask: Mask, radius: float) -> Mask:
    """A morphological opening by a disc, through two distance transforms."""
    margin = round(radius) + 2
    solid = cv2.morphologyEx(np.pad(mask, margin).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    is_outside_core = cv2.distanceTransform(solid, cv2.DIST_L2, 5) < radius
    reached = cv2.distanceTransform(is_outside_core.view(np.uint8), cv2.DIST_L2, 5) <= radius + 1
    return np.asarray(reached[margin:-margin, margin:-margin] & mask)


def _slack_of_joints(pose: Skeleton, ground: Floats, height: float) -> float | Abstention:
    """How much the pose may take from the height."""
    [straight], [head] = straightness(pose, ground[:3]), pose["head"]
    if np.isnan(straight):
        return NO_CROWN if np.isnan(head[0]) else NO_FEET
    if straight < STANDING:
        return NOT_UPRIGHT
    spare = height - head @ ground[:3] - ground[3] - tracker_of(pose.family).crown_over_head
    is_covered = any(np.linalg.norm(wrist[0] - head) < 0.25 for wrist in both(pose, "wrist"))
    if not -0.06 < spare < (0.04 if is_covered else 0.12):
        return NO_CROWN
    return height * max(0.0, 0.99 - float(straight))


def _slack_of_surface(
    bulk: Floats, lowest: float, ground: Floats, height: float
) -> float | Abstention:
    """Someone who stands has head, trunk and legs over one another, down to the floor."""
    if lowest > _LOWEST_LEVEL * height:
        return NO_FEET
    heights = bulk @ ground[:3] + ground[3]
    level, bands = bulk - np.outer(heights, ground[:3]), (10 * heights / height).astype(int)
    centres = np.array([np.median(level[bands == n], axis=0) for n in set(bands) - {0, 10}])
    sway = float(np.linalg.norm(centres - np.median(centres, axis=0), axis=1).max())
    return NOT_UPRIGHT if sway > _MOST_SWAY else _NO_JOINTS
