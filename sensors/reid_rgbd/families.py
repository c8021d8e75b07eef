"""Each tracker's joints and axes, and their conversion to ours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reid_plugins import Body, Floats, InputError, unit_plane

_ARM = "shoulder_* elbow_* wrist_* hand_*"
_LEG = "hip_* knee_* ankle_* foot_*"
_Y_UP, _Y_DOWN = (-1, -1, 1), (1, 1, 1)


def _sides(*patterns: str) -> str:
    return " ".join(each.replace("*", side) for each in patterns for side in ("left", "right"))


def key_of(joint: str) -> str:
    """The same for ShoulderLeft, SHOULDER_LEFT, left_shoulder and JointType_ShoulderLeft."""
    letters = re.sub("[^a-z]", "", joint.lower())
    letters = re.sub("^(k?abtjoint|jointtype|nuiskeletonposition|xnskel|joint|body)", "", letters)
    return re.sub("^(left|right)(.+)", r"\2\1", re.sub("centr[eo]$", "center", letters))


@dataclass(frozen=True)
class Family:
    name: str
    table: str
    """The joints in the SDK's order, as "ours" or "theirs=ours"."""
    axes: tuple[int, int, int]

    @cached_property
    def joints(self) -> tuple[str, ...]:
        return tuple(entry.rpartition("=")[2] for entry in self.table.split())

    @cached_property
    def sdk_names(self) -> list[str]:
        return [entry.partition("=")[0] for entry in self.table.split()]

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each joint's place, by the key of the SDK's name for it."""
        return {key_of(name): row for row, name in enumerate(self.sdk_names)}

    def body(
        self, id_: str, positions: Floats, states: Floats | None = None, **more: object
    ) -> Body:
        """From the SDK's axes, in metres, and its states: 0 not tracked, 1 inferred, 2 tracked."""
        # Trackers also write a joint that they have lost as the origin.
        lost = np.asarray(~positions.any(axis=1) | (states is not None and states <= 0))
        ours = np.where(lost[:, None], np.nan, positions * self.axes)
        confidence = None if states is None else (states / 2).clip(0, 1)
        return Body(id_, self.name, self.joints, ours, confidence, **more)  # type: ignore[arg-type]

    def floor(self, plane: Sequence[float] | None) -> Floats | None:
        """A plane of zeros is how the Kinect SDKs say that they found no floor."""
        if plane is None or not any(plane):
            return None
        return unit_plane(np.array(plane) * (*self.axes, 1))


KINECT_V1 = Family(
    "kinect-v1", f"hip_center=pelvis spine shoulder_center=neck head {_sides(_ARM, _LEG)}", _Y_UP
)
KINECT_V2 = Family(
    "kinect-v2",
    f"spine_base=pelvis spine_mid=spine neck=upper_neck head {_sides(_ARM, _LEG)} "
    f"spine_shoulder=neck {_sides('handtip_* thumb_*')}",
    _Y_UP,
)
AZURE = Family(
    "azure",
    "pelvis spine_navel=spine spine_chest=chest neck "
    f"{_sides(f'clavicle_* {_ARM} handtip_* thumb_*', _LEG)} head nose {_sides('eye_* ear_*')}",
    _Y_DOWN,
)
OPENNI = Family(
    "openni",
    "head neck torso=spine "
    + _sides("shoulder_* elbow_* hand_*=wrist_*", "hip_* knee_* foot_*=ankle_*"),
    _Y_UP,
)
FAMILIES = {each.name: each for each in (KINECT_V1, KINECT_V2, AZURE, OPENNI)}
_KEYS = {key for family in FAMILIES.values() for key in family.rows}


def joint_named(name: str) -> str | None:
    """The key of a joint of any family. One with a side may be cut short, as in `ShouldL`."""
    if (key := key_of(name)) in _KEYS:
        return key
    for stem, side in ((key[:-1], key[-1:]), (key[1:], key[:1])):
        form = re.compile(f"{stem}[a-z]*{'left' if side == 'l' else 'right'}")
        if len(stem) > 2 and side in "lr" and (found := list(filter(form.fullmatch, _KEYS))):
            return min(found, key=len)
    return None


def family_of(joints: Sequence[str], sensor: str | None) -> Family:
    """The one that the user names, or else the only one that has all these joints."""
    candidates = [each for each in FAMILIES.values() if sensor in (None, each.name)]
    if not candidates:
        raise InputError(f"--sensor '{sensor}' is none of {', '.join(FAMILIES)}")
    strange = {f: [j for j in joints if key_of(j) not in f.rows] for f in candidates}
    nearest = min(candidates, key=lambda family: len(strange[family]))
    if sensor is not None and len(strange[nearest]) < len(joints) / 2:
        return nearest
    if strange[nearest]:
        raise InputError(f"'{strange[nearest][0]}' is not a joint of {nearest.name}")
    if len(fitting := [f.name for f in candidates if not strange[f]]) > 1:
        raise InputError(f"these joints could be {' or '.join(fitting)}", "say which with --sensor")
    return nearest
