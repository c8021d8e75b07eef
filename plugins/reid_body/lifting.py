"""The annotator `lifted`: a 3D skeleton from 2D joints and the depth that is registered to them."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reid_plugins import (
    Annotator,
    DepthView,
    Floats,
    InputError,
    Landmarks,
    Observation,
    Skeleton,
    unit_rows,
)

FAMILY = "lifted"
# How far each joint's centre lies behind the skin or cloth that the sensor sees, in metres.
_UNDER_THE_SKIN = {"shoulder": 0.06, "elbow": 0.04, "wrist": 0.03}
_UNDER_THE_SKIN |= {"hip": 0.1, "knee": 0.055, "ankle": 0.04}
_LIMBS = tuple(f"{joint}_{side}" for side in ("left", "right") for joint in _UNDER_THE_SKIN)
JOINTS = ("head", "neck", "spine", "pelvis", *_LIMBS)
_HEAD_RADIUS = 0.08
# Depth is taken this many metres around a joint, or else this many.
_NEAR, _WIDE = 0.035, 0.1
# The usual distance between the two, and the share of it under which a body is seen in profile.
_BREADTHS, _IN_PROFILE = {"shoulder": 0.33, "hip": 0.2}, 0.6


class LiftedSkeleton(Annotator):
    """It takes a crop for each depth view, of that view's size, and passes over anything else."""

    needs = ("crops", "landmarks", "depths")
    gives = ("skeleton",)
    thread_safe = True

    def annotate(self, observations: Sequence[Observation]) -> list[Mapping[str, Any]]:
        return [_skeleton_of(each) for each in observations]


def _skeleton_of(seen: Observation) -> Mapping[str, Any]:
    if [crop.shape[:2] for crop in seen.crops] != [view.depth.shape for view in seen.depths]:
        return {}
    up = np.array([0, -1, 0]) if seen.floor is None else seen.floor[:3]
    poses = np.array([lifted(*each, up) for each in zip(seen.landmarks, seen.depths, strict=True)])
    times = np.array([view.time for view in seen.depths])
    # Someone who lies or bends double is refused as a skeleton, and has nothing to measure.
    with contextlib.suppress(InputError):
        if np.isfinite(poses[..., 0]).sum(axis=1).max() >= len(JOINTS) / 3:
            return {"skeleton": Skeleton(FAMILY, JOINTS, poses[..., :3], times, poses[..., 3])}
    return {}


def lifted(landmarks: Landmarks, view: DepthView, up: Floats) -> Floats:
    """JOINTS × (x, y, z, confidence); NaN for those that are not in view."""
    rays, known = view.lens.rays()[view.window], view.depth[view.depth > 0]
    if not len(known):
        return np.full((len(JOINTS), 4), np.nan)
    pixels_a_metre = view.lens.fx / float(known[:: -(-len(known) // 200)].mean())

    def behind(place: Floats | tuple[float, float], depth_under: float) -> Floats:
        """The point so far behind the surface at a pixel."""
        column, row = (int(each) for each in np.nan_to_num(place, nan=-1))
        if 0 <= row < len(rays) and 0 <= column < rays.shape[1]:
            for reach in (round(pixels_a_metre * each) + 1 for each in (_NEAR, _WIDE)):
                around = view.depth[max(0, row - reach) : row + reach + 1]
                around = around[:, max(0, column - reach) : column + reach + 1]
                if len(depths := np.sort(around[around > 0])):
                    ray = rays[row, column]
                    return np.asarray(ray * (depths[len(depths) // 2] + depth_under))
        return np.full(3, np.nan)

    nowhere = np.nan, np.nan
    joints = {
        name: behind(landmarks.get(name, nowhere), _UNDER_THE_SKIN[name.partition("_")[0]])
        for name in _LIMBS
    }
    inferred = _put_far_side_behind(joints, landmarks)
    # The middle of the head lies level with the eyes and ears, from whichever side it is seen.
    face = [place for name, place in landmarks.items() if name.startswith(("eye", "ear"))]
    skin = behind(np.mean(face, axis=0) if face else nowhere, 0)
    joints["head"] = skin + _HEAD_RADIUS * unit_rows(skin - (skin @ up) * up)
    joints["neck"], joints["pelvis"] = (
        (joints[f"{name}_left"] + joints[f"{name}_right"]) / 2 for name in _BREADTHS
    )
    joints["spine"] = (joints["neck"] + joints["pelvis"]) / 2
    return np.array([[*joints[name], 0.5 if name in inferred else 1] for name in JOINTS])


def _put_far_side_behind(joints: dict[str, Floats], landmarks: Landmarks) -> set[str]:
    """In profile, the near shoulder and hip hide the far ones. Gives the guessed joints."""
    across = np.linalg.norm(joints["shoulder_left"] - joints["shoulder_right"])
    ears = [landmarks[name][0] for name in ("ear_left", "ear_right") if name in landmarks]
    if across > _IN_PROFILE * _BREADTHS["shoulder"] or not ears or "nose" not in landmarks:
        return set()
    # Whoever faces the picture's left shows their left side.
    near, far = ("left", "right") if landmarks["nose"][0] < np.mean(ears) else ("right", "left")
    for name, breadth in _BREADTHS.items():
        first, second = joints[f"{name}_{near}"], joints[f"{name}_{far}"]
        second = first if np.isnan(second[0]) else second * first[2] / second[2]
        hidden = np.sqrt(max(0, breadth**2 - ((first - second) ** 2).sum()))
        joints[f"{name}_{far}"] = second + hidden * unit_rows(second)
    return {name for name in _LIMBS if name.endswith(far)}
