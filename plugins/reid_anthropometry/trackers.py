"""What makes each family of skeleton trackers wrong, as a weight for each joint in each frame."""

from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats, Skeleton


@dataclass(frozen=True)
class Tracker:
    field_of_view: tuple[float, float] = (170, 170)
    """Across and down, in degrees."""
    reach: tuple[float, float, float, float] = (0.5, 1, 4.5, 8)
    """Metres: useless, good, still good, and useless again."""
    noise: float = 3
    """How far it misplaces joints from one walk to the next, as a multiple of a Kinect v2's."""
    sees_backs: bool = False
    """Most trackers take everyone to face them."""
    follows_feet: bool = True
    """False if it draws the feet of a stride together, so that only the way travelled tells it."""
    neck: str = "neck"
    crown_over_head: float = 0.125
    """From the head joint up to the top of the head, in metres."""


_FIRST_KINECT = (57, 43), (0.8, 1.6, 3.8, 4.6)
_TRACKERS = {
    # The crown is fitted on the stated heights of KGBD's people 1–82.
    "kinect-v1": Tracker(*_FIRST_KINECT, noise=1.5),
    "openni": Tracker(*_FIRST_KINECT),
    # Many exports leave out the joint between its shoulders.
    "kinect-v2": Tracker((70.6, 60), (1.2, 2.1, 3.7, 4.5), noise=1, neck="upper_neck"),
    # Its head joint lies 6 cm under the eyes, and the eyes 12 cm under the crown.
    "azure": Tracker((120, 120), (0.5, 1.2, 4, 6), noise=1, sees_backs=True, crown_over_head=0.18),
    "lifted": Tracker(sees_backs=True, follows_feet=False, crown_over_head=0.12),
}
FAMILIES = tuple(_TRACKERS)
_LEAST_WEIGHT, _INFERRED = 0.02, 0.1
# Metres from the edge of the picture at which the flesh around a joint is cut off, and whole.
_EDGE = 0.0, 0.2
_LIMBS = [("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist")]


def tracker_of(family: str | None) -> Tracker:
    return _TRACKERS.get(family or "", Tracker())


def joint_weights(skeleton: Skeleton) -> dict[str, Floats]:
    """For each frame: 1 for a joint in plain view at a good range, and less for any other."""
    tracker, depth = tracker_of(skeleton.family), skeleton.positions[..., 2]
    half = np.tan(np.radians(tracker.field_of_view) / 2)
    margin = (depth[..., None] * half - abs(skeleton.positions[..., :2])).min(axis=2)
    margin -= (np.array(skeleton.joints) == "head") * tracker.crown_over_head
    weights = np.interp(margin, _EDGE, (0.05, 1)) * np.interp(depth, tracker.reach, (0, 1, 1, 0))
    if skeleton.confidence is not None:
        weights *= np.where(skeleton.confidence > 0.6, 1, _INFERRED)
    return dict(zip(skeleton.joints, np.nan_to_num(weights).clip(_LEAST_WEIGHT).T, strict=True))


def scales_one_model(skeleton: Skeleton) -> bool:
    """Whether all limbs grow and shrink together, as Microsoft's Azure tracker makes them.

    It gives everyone the same proportions, so its bone lengths tell only a person's size.
    """
    ends = ((skeleton[f"{upper}_left"], skeleton[f"{lower}_left"]) for upper, lower in _LIMBS)
    lengths = np.log([np.linalg.norm(a - b, axis=1).clip(1e-3) for a, b in ends])
    lengths = lengths[:, np.isfinite(lengths).all(axis=0)]
    if lengths.shape[1] < 3:
        return False
    size = lengths.mean(axis=0)
    return bool(size.std() > max(1e-3, 3 * (lengths - size).std(axis=1).max()))
