"""Which way a skeleton faces, and which way is up."""

from dataclasses import replace

import numpy as np

from reid_plugins import Floats, Mask, Skeleton, unit_rows

from .trackers import tracker_of

VIEWS = ("front", "left", "right", "back")
"""Left and right say which side is nearer the sensor."""
STANDING = 0.95
"""The least `straightness` of someone who stands or walks."""
TURNED = 0.34
"""The sine of the turn from which a view is a side view."""
# The least cosine between an erect trunk and the vertical.
_ERECT = 0.94


def mean_of(*vectors: Floats) -> Floats:
    """Over those that are known."""
    known = np.isfinite(vectors)
    count = known.sum(axis=0)
    return np.asarray(np.where(known, vectors, 0).sum(axis=0) / np.where(count, count, np.nan))


def both(skeleton: Skeleton, joint: str) -> tuple[Floats, Floats]:
    return skeleton[f"{joint}_left"], skeleton[f"{joint}_right"]


def leftwards(skeleton: Skeleton) -> Floats:
    return mean_of(*(np.subtract(*both(skeleton, joint)) for joint in ("shoulder", "hip")))


def turn(skeleton: Skeleton) -> Floats:
    """In each frame: 0 facing the sensor, π with the back to it, negative with the left nearer."""
    left, away = leftwards(skeleton), mean_of(*both(skeleton, "hip"), *both(skeleton, "shoulder"))
    along = left[:, 0] * away[:, 0] + left[:, 2] * away[:, 2]
    return np.asarray(np.arctan2(along, left[:, 0] * away[:, 2] - left[:, 2] * away[:, 0]))


def view_of(turns: Floats) -> np.ndarray:
    """Indices into VIEWS."""
    return np.select(
        [np.sin(turns) < -TURNED, np.sin(turns) > TURNED, np.cos(turns) < 0], [1, 2, 3]
    )


def up_of(skeleton: Skeleton, floor: Floats | None) -> Floats:
    """The floor's normal; or else from the feet to the shoulders, in the most upright frames."""
    if floor is not None:
        return floor[:3]
    top = mean_of(*both(skeleton, "shoulder"))
    for joint in ("ankle", "hip"):
        axes = top - mean_of(*both(skeleton, joint))
        if len(axes := axes[np.isfinite(axes).all(axis=1)]):
            lengths = np.linalg.norm(axes, axis=1)
            return unit_rows(axes[lengths >= 0.9 * np.quantile(lengths, 0.8)].mean(axis=0))
    return np.array([0.0, -1, 0])


def straightness(skeleton: Skeleton, up: Floats) -> Floats:
    """The head's height over the feet, as a share of the bones between; NaN without head or legs.

    It is 0.99 for someone who stands still, about 0.97 in a stride, and under 0.9 when seated.
    """
    hips, shoulders = (mean_of(*both(skeleton, joint)) for joint in ("hip", "shoulder"))
    trunk = np.linalg.norm([skeleton["head"] - shoulders, shoulders - hips], axis=2).sum(axis=0)
    shares = []
    for hip, knee, ankle in zip(
        *(both(skeleton, j) for j in ("hip", "knee", "ankle")), strict=True
    ):
        leg = np.linalg.norm([hip - knee, knee - ankle], axis=2).sum(axis=0)
        shares.append((skeleton["head"] - ankle) @ up / (trunk + leg).clip(1e-6))
    return np.asarray(np.fmax(*shares))


def is_erect(skeleton: Skeleton, up: Floats) -> Mask:
    """In each frame, whether the trunk is near the vertical."""
    hips, shoulders = (mean_of(*both(skeleton, joint)) for joint in ("hip", "shoulder"))
    return np.asarray(unit_rows(shoulders - hips) @ up > _ERECT)


def with_true_sides(skeleton: Skeleton) -> Skeleton:
    """Most trackers take everyone to face them, and so swap the sides of one who walks away."""
    if tracker_of(skeleton.family).sees_backs or len(skeleton) < 3:
        return skeleton
    times, hips = skeleton.times, mean_of(*both(skeleton, "hip"))
    before = np.searchsorted(times, times - 0.55)
    after = np.searchsorted(times, times + 0.55, "right") - 1
    velocity = (hips[after] - hips[before]) / (times[after] - times[before]).clip(0.1)[:, None]
    forwards = unit_rows(np.cross(leftwards(skeleton), (0, -1, 0)))
    backwards = (velocity * forwards).sum(axis=1) < -0.55
    if not backwards.any():
        return skeleton
    names = [n.replace("_left", "_").replace("_right", "_left") for n in skeleton.joints]
    mirrored = [f"{name}right" if name.endswith("_") else name for name in names]
    order = [
        skeleton.joints.index(name) if name in skeleton.joints else row
        for row, name in enumerate(mirrored)
    ]
    positions, sure = skeleton.positions, skeleton.confidence
    return replace(
        skeleton,
        positions=np.where(backwards[:, None, None], positions[:, order], positions),
        confidence=None if sure is None else np.where(backwards[:, None], sure[:, order], sure),
    )
