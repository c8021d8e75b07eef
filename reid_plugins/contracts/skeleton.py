"""The skeleton: one person's 3D joints over time."""

import copy
import re
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, frozen
from .errors import InputError

FARTHEST = 1e6
"""Some trackers mark a lost joint with a huge number. Millimetres stay under it, to be noticed."""
_LIMBS = [
    (f"{upper}_{side}", f"{lower}_{side}")
    for side in ("left", "right")
    for upper, lower in (("hip", "knee"), ("shoulder", "elbow"), ("shoulder", "hip"))
]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One person's 3D joints over time. `skeleton["head"]` is one joint, as frames × 3."""

    family: str
    """The kind of tracker. Each puts joints elsewhere, so families are not compared."""
    joints: tuple[str, ...]
    """Their names. Left and right are the person's own."""
    positions: Floats
    """Frames × joints × 3, in metres in the camera frame; NaN where not tracked."""
    times: Floats
    """Of each frame, in seconds; they must rise."""
    confidence: Floats | None = None
    """Frames × joints: 1 for a joint that was seen, 0.5 for one that was inferred."""

    def __post_init__(self) -> None:
        positions, times = np.asarray(self.positions), frozen(self.times, np.float64)
        if (
            times.ndim != 1
            or positions.shape != (len(times), len(self.joints), 3)
            or not len(times)
        ):
            raise InputError(
                "a skeleton needs positions of frames × joints × 3, and a time a frame"
            )
        if not np.isfinite(times).all() or (np.diff(times) <= 0).any():
            raise InputError("the times of a skeleton must rise from frame to frame")
        known = (abs(positions) < FARTHEST).all(axis=2, keepdims=True)
        object.__setattr__(
            self, "positions", frozen(np.where(known, positions, np.nan), np.float32)
        )
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "joints", tuple(self.joints))
        if self.confidence is not None:
            if np.shape(self.confidence) != positions.shape[:2]:
                raise InputError("the confidence of a skeleton must be frames × joints")
            object.__setattr__(self, "confidence", frozen(self.confidence, np.float32))
        self._check_names()
        self._check_units()
        self._check_upright()

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, joint: str) -> Floats:
        """Frames × 3; all NaN if this family has no such joint."""
        if joint not in self.joints:
            return np.full((len(self), 3), np.nan, np.float32)
        return self.positions[:, self.joints.index(joint)]

    def between(self, start: float, end: float) -> "Skeleton":
        """The frames from `start` up to `end`, in seconds."""
        frames = slice(*np.searchsorted(self.times, (start, end)))
        if frames.start >= frames.stop:
            raise InputError(f"the skeleton has no frame from {start:g} to {end:g} s")
        # Not checked again: in a few frames, anyone may bend over.
        part = copy.copy(self)
        for name in ("positions", "times", "confidence"):
            vars(part)[name] = None if (whole := getattr(self, name)) is None else whole[frames]
        return part

    def _check_names(self) -> None:
        """No cue would know the joints by an SDK's own names."""
        named = [j for j in self.joints if re.fullmatch("(?i)left.?shoulder|shoulder.?left", j)]
        if named and "shoulder_left" not in named:
            raise InputError(
                f"'{named[0]}' must be 'shoulder_left', and so on: "
                "`reid_rgbd.skeleton` converts a tracker's own names and axes"
            )

    def _check_units(self) -> None:
        lengths = np.concatenate([np.linalg.norm(self[a] - self[b], axis=1) for a, b in _LIMBS])
        lengths = lengths[np.isfinite(lengths)]
        if len(lengths) and not 0.1 < (typical := float(np.median(lengths))) < 0.8:
            guess = "millimetres" if typical > 100 else "centimetres" if typical > 10 else "wrong"
            raise InputError(
                f"the limbs are about {typical:.3g} m long: positions must be in metres, "
                f"and these units look {'' if guess == 'wrong' else 'like '}{guess}"
            )

    def _check_upright(self) -> None:
        trunk = (
            self["shoulder_left"] + self["shoulder_right"] - self["hip_left"] - self["hip_right"]
        )
        trunk = trunk[np.isfinite(trunk).all(axis=1)]
        if len(trunk):
            up = np.median(trunk, axis=0)
            # A camera may look down by 65° and still pass; swapped or flipped axes do not.
            if -up[1] <= 0.42 * np.linalg.norm(up):
                how = "upside down" if up[1] > abs(up).max() / 2 else "lying on its side or back"
                raise InputError(f"the body is {how}: the up axis is not the one expected")
