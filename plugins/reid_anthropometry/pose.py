"""Which way a skeleton faces, and which way is up."""

from dataclasses import replace

import numpy as np

from reid_plugins import Floats, Skeleton, unit_rows

VIEWS = ("front", "left", "right")
"""Front also holds back views; left and right say which side is nearer the sensor."""
_TURNED = 0.34
_SEES_BACKS = ("azure",)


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
    return np.select([np.sin(turns) < -_TURNED, np.sin(turns) > _TURNED], [1, 2])


def up_of(skeleton: Skeleton, floor: Floats | None) -> Floats:
    """The floor's normal; without a floor, the way from the feet to the shoulders on average."""
    if floor is not None:
        return floor[:3]
    top = mean_of(*both(skeleton, "shoulder"))
    for joint in ("ankle", "hip"):
        if np.isfinite(axis := mean_of(*(top - mean_of(*both(skeleton, joint))))).all():
            return unit_rows(axis)
    return np.array([0.0, -1, 0])


def with_true_sides(skeleton: Skeleton) -> Skeleton:
    """Most trackers take everyone to face them, and so swap the sides of one who walks away."""
    if skeleton.family in _SEES_BACKS or len(skeleton) < 3:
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


def tracked(skeleton: Skeleton) -> Skeleton:
    """Without the guessed positions of joints that were often enough seen."""
    if skeleton.confidence is None:
        return skeleton
    seen = skeleton.confidence > 0.6
    guessed = ~seen & (seen.mean(axis=0) >= 0.2)
    return replace(skeleton, positions=np.where(guessed[..., None], np.nan, skeleton.positions))
