"""Lengths and heights from the joints, each in the poses in which it means something."""

import numpy as np

from reid_plugins import Floats, Skeleton

from .pose import STANDING, both, is_erect, mean_of, straightness, up_of
from .trackers import joint_weights, tracker_of

_CENTRAL = {
    "head to neck": ("head", "neck"),
    "neck to torso": ("neck", "spine"),
    "torso to pelvis": ("spine", "pelvis"),
    "head to pelvis": ("head", "pelvis"),
    "shoulder width": ("shoulder_left", "shoulder_right"),
    "hip width": ("hip_left", "hip_right"),
}
_SIDED = {
    "neck to * shoulder": ("neck", "shoulder_*"),
    "head to * shoulder": ("head", "shoulder_*"),
    "torso to * shoulder": ("spine", "shoulder_*"),
    "torso to * hip": ("spine", "hip_*"),
    "pelvis to * hip": ("pelvis", "hip_*"),
    "* flank": ("shoulder_*", "hip_*"),
    "* upper arm": ("shoulder_*", "elbow_*"),
    "* forearm": ("elbow_*", "wrist_*"),
    "* hand": ("wrist_*", "hand_*"),
    "* thigh": ("hip_*", "knee_*"),
    "* shin": ("knee_*", "ankle_*"),
    "* foot": ("ankle_*", "foot_*"),
}
BONES = _CENTRAL | {
    name.replace("*", side): (first.replace("*", side), second.replace("*", side))
    for name, (first, second) in _SIDED.items()
    for side in ("left", "right")
}
RATIO = "torso to legs ratio"
IN_EACH_VIEW = (*BONES, "ankles to head", "ankles to neck", RATIO)
"""Trackers place joints differently in different views, so these are kept apart by view."""
OVER_THE_FLOOR = ("floor to head", "floor to neck", "floor to shoulders", "floor to torso")


def skeletal_measures(skeleton: Skeleton, floor: Floats | None) -> tuple[Floats, Floats]:
    """Frames × (IN_EACH_VIEW and OVER_THE_FLOOR), NaN where not valid; and their weights."""
    up, neck, seen = (
        up_of(skeleton, floor),
        tracker_of(skeleton.family).neck,
        joint_weights(skeleton),
    )
    straight = straightness(skeleton, up)
    standing = np.where(straight >= STANDING, 1, np.nan)
    erect = np.where(is_erect(skeleton, up), 1, np.nan)
    values, joints = {}, dict[str, tuple[str, ...]]()
    for name, ends in BONES.items():
        first, second = joints[name] = tuple(neck if end == "neck" else end for end in ends)
        values[name] = np.linalg.norm(skeleton[first] - skeleton[second], axis=1)
        # The trunk's joints shift as it bends.
        if "pelvis" in name or "torso" in name or "flank" in name:
            values[name] = values[name] * erect
    ankles = np.fmin(*(ankle @ up for ankle in both(skeleton, "ankle")))
    for name, top in (("ankles to head", "head"), ("ankles to neck", neck)):
        values[name] = (skeleton[top] @ up - ankles) * standing
        joints[name] = top, "ankle_left", "ankle_right"
    legs = mean_of(*(values[f"{s} thigh"] + values[f"{s} shin"] for s in ("left", "right")))
    values[RATIO] = mean_of(values["left flank"], values["right flank"]) / legs.clip(1e-6)
    joints[RATIO] = "shoulder_left", "hip_left", "ankle_left"
    offset = np.nan if floor is None else floor[3]
    for name, top in zip(OVER_THE_FLOOR, ("head", neck, "shoulder_left", "spine"), strict=True):
        point = mean_of(*both(skeleton, "shoulder")) if top == "shoulder_left" else skeleton[top]
        values[name], joints[name] = (point @ up + offset) * standing, (top,)
    unseen = np.zeros(len(skeleton))
    weights = [
        np.min([seen.get(joint, unseen) for joint in own], axis=0) for own in joints.values()
    ]
    # Trackers learned mostly from people who stand, and misplace the joints of those who do not.
    posed = np.interp(np.nan_to_num(straight, nan=1), (0.9, 0.975), (0.1, 1))
    return np.column_stack(list(values.values())), np.column_stack(weights) * posed[:, None]
