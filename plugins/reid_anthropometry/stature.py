"""A person's height in one depth image: from the floor to the crown, if they stand upright."""

import cv2
import numpy as np

from reid_plugins import Abstention, DepthView, Floats, Mask, Skeleton

from .pooling import Measure
from .pose import STANDING, both, straightness
from .trackers import tracker_of

# A disc of this radius fits in a head, but not in a hand, an arm or a stick.
_HEAD_RADIUS, _WIDEST_HEAD = 0.06, 0.2
# One standard error, in metres: from shoes, hair and the sensor's scale; from soles in place of a
# floor; and, with no joints to show otherwise, from bent knees or hair that returns no depth.
_DRESSED, _NO_FLOOR, _NO_JOINTS = 0.025, 0.03, 0.045
# As shares of the height.
_MOST_SWAY, _MOST_SPREAD, _LOWEST_LEVEL = 0.09, 0.3, 0.15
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
    if not is_floor and view.window[0].stop == view.lens.height and is_known[-1].any():
        return NO_FEET
    # The crown is about as far behind the highest point in view as a pixel is above it.
    height = float(np.sort(heights[bulk])[-3] + pixel / 2)
    slack = _slack_of_joints(pose, ground, height) if pose else _NO_JOINTS
    if isinstance(slack, Abstention):
        return slack
    if not pose and heights[is_known].min() > _LOWEST_LEVEL * height:
        return NO_FEET
    # Where hair returns no depth, the highest thing in view is the shoulders.
    if not pose and (bulk & (heights > height - 0.1)).sum() * pixel**2 > 0.1 * _WIDEST_HEAD:
        return NO_CROWN
    if not (0.8 < height < 2.4 and _is_straight(points[is_known], ground, height)):
        return NOT_UPRIGHT
    errors = _DRESSED, pixel, slack, 0 if is_floor else _NO_FLOOR
    return Measure(height, float(np.linalg.norm(errors)))


def _without_thin_parts(mask: Mask, radius: float) -> Mask:
    """A morphological opening by a disc, through two distance transforms."""
    # Hair leaves holes in a head.
    margin, gaps = round(radius) + 2, np.ones((round(radius / 2) * 2 + 1,) * 2, np.uint8)
    solid = cv2.morphologyEx(np.pad(mask, margin).view(np.uint8), cv2.MORPH_CLOSE, gaps)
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


def _is_straight(points: Floats, ground: Floats, height: float) -> bool:
    """Whether head, trunk and hips lie over one another, and the knees neither jut nor straddle."""
    heights = points @ ground[:3] + ground[3]
    level, tenths = points - np.outer(heights, ground[:3]), (10 * heights / height).astype(int)
    centres = [np.median(level[tenths == n][::3], axis=0) for n in range(4, 10) if n in tenths]
    sway = np.linalg.norm(centres - np.median(centres, axis=0), axis=1).max()
    knees = level[(tenths == 2) | (tenths == 3)]
    spread = np.ptp(np.quantile(knees, (0.03, 0.97), axis=0), axis=0) if len(knees) else 0
    return bool(sway < _MOST_SWAY * height and np.max(spread) < _MOST_SPREAD * height)
