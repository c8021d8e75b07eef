"""Lengths and heights from the joints, each in the poses in which it means something."""

import numpy as np

from reid_plugins import Floats, Skeleton, unit_rows

from .pose import both, mean_of, up_of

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
IN_EACH_VIEW = (*BONES, "ankles to head", "ankles to neck", "torso to legs ratio")
"""Trackers place joints differently in different views, so these are kept apart by view."""
OVER_THE_FLOOR = ("floor to head", "floor to neck", "floor to shoulders", "floor to torso")
ANKLE_HEIGHT = 0.07


def is_upright(skeleton: Skeleton, up: Floats) -> np.ndarray:
    """Frames in which the trunk is erect over at least one straight leg."""
    hips, shoulders = (mean_of(*both(skeleton, joint)) for joint in ("hip", "shoulder"))
    legs = []
    for hip, knee, ankle in zip(
        *(both(skeleton, j) for j in ("hip", "knee", "ankle")), strict=True
    ):
        length = np.linalg.norm(hip - knee, axis=1) + np.linalg.norm(knee - ankle, axis=1)
        legs.append((hip - ankle) @ up / length.clip(1e-6))
    # With the legs out of view, the trunk alone must do.
    return np.asarray((unit_rows(shoulders - hips) @ up > 0.94) & ~(np.fmax(*legs) < 0.88))


def skeletal_measures(skeleton: Skeleton, floor: Floats | None) -> tuple[Floats, Floats]:
    """Frames × IN_EACH_VIEW, and frames × OVER_THE_FLOOR; NaN where not valid."""
    up = up_of(skeleton, floor)
    upright = np.where(is_upright(skeleton, up), 1, np.nan)
    lengths = {
        name: np.linalg.norm(skeleton[first] - skeleton[second], axis=1)
        for name, (first, second) in BONES.items()
    }
    for name in lengths:
        # The trunk's joints shift as it bends.
        if "pelvis" in name or "torso" in name or "flank" in name:
            lengths[name] = lengths[name] * upright
    ankles = np.fmin(*(ankle @ up for ankle in both(skeleton, "ankle")))
    over_ankles = [(skeleton[joint] @ up - ankles) * upright for joint in ("head", "neck")]
    legs = mean_of(*(lengths[f"{s} thigh"] + lengths[f"{s} shin"] for s in ("left", "right")))
    ratio = mean_of(lengths["left flank"], lengths["right flank"]) / legs.clip(1e-6)
    points = (
        skeleton["head"],
        skeleton["neck"],
        mean_of(*both(skeleton, "shoulder")),
        skeleton["spine"],
    )
    offset = np.nan if floor is None else floor[3]
    heights = np.column_stack([(point @ up + offset) * upright for point in points])
    return np.column_stack([*lengths.values(), *over_ankles, ratio]), heights
