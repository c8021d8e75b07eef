"""A walker's build and gait, and their joints over time: x to their left, y up, z ahead."""

import functools
from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats

Joints = dict[str, Floats]
SIDES = (("left", 1), ("right", -1))
ANKLE_HEIGHT = 0.07


@dataclass(frozen=True)
class Walker:
    """Lengths in metres, angles in radians."""

    number: int
    thigh: float
    shin: float
    trunk: float
    upper_arm: float
    forearm: float
    shoulder_width: float
    hip_width: float
    head: float
    """From the base of the neck to the crown."""
    girth: float
    cadence: float
    """Steps a second."""
    hip_swing: float
    knee_bend: float
    arm_swing: tuple[float, float]
    elbow_bend: float
    splay: float
    lean: float

    @classmethod
    def numbered(cls, number: int) -> "Walker":
        rng = np.random.default_rng([1, number])
        height = rng.normal(1.72, 0.085)
        shares = np.array([0.245, 0.24, 0.315, 0.17, 0.145, 0.2, 0.105, 0.16])
        # Height, girth and each share vary as among the men and women of the survey ANSUR II.
        spreads = 0.047, 0.045, 0.043, 0.033, 0.044, 0.05, 0.082, 0.054
        lengths = height * shares * rng.normal(1, spreads)
        girth, cadence, hip, knee = rng.normal((1, 1.8, 0.36, 1), (0.104, 0.13, 0.035, 0.1))
        arms = rng.uniform(0.14, 0.42) * rng.normal(1, 0.15, 2)
        elbow, splay, lean = rng.normal((0.3, 0.14, 0.04), (0.08, 0.03, 0.03))
        thigh, shin, trunk, upper_arm, forearm, shoulders, hips, head = map(float, lengths)
        build = thigh, shin, trunk, upper_arm, forearm, shoulders, hips, head, girth
        return cls(number, *build, cadence, hip, knee, (arms[0], arms[1]), elbow, splay, lean)

    @property
    def height(self) -> float:
        """Standing."""
        return ANKLE_HEIGHT + self.shin + self.thigh + self.trunk + self.head

    @functools.cached_property
    def stride(self) -> float:
        poses = [self.joints(phase) for phase in np.linspace(0, 2 * np.pi, 48)]
        return float(np.ptp([pose["ankle_left"][2] - pose["ankle_right"][2] for pose in poses]))

    def joints(self, phase: float, vigour: float = 1) -> Joints:
        """At a phase of the stride; a `vigour` of 0 is standing."""
        lean = self.lean * vigour
        spine, ahead = _direction(np.pi - lean), _direction(np.pi / 2 - lean)
        neck, sideways = spine * self.trunk, np.array([1.0, 0, 0])
        centre = neck + spine * (self.head - 0.115)
        joints = {
            "pelvis": np.zeros(3),
            "spine_navel": 0.38 * neck,
            "spine_chest": 0.68 * neck,
            "neck": neck,
            "head": centre - 0.035 * spine,
            "nose": centre + 0.1 * ahead - 0.025 * spine,
        }
        for (side, sign), arm_swing in zip(SIDES, self.arm_swing, strict=True):
            own = phase + (0 if sign > 0 else np.pi)
            thigh = vigour * (self.hip_swing * np.cos(own) + 0.12)
            bend = self.knee_bend * np.exp(2.6 * (np.cos(own + 1.45) - 1))
            bend = vigour * (0.06 + bend + 0.22 * np.exp(5 * (np.cos(own - 1) - 1)))
            hip = sideways * sign * self.hip_width / 2
            knee = hip + self.thigh * _direction(thigh, -0.015 * sign)
            ankle = knee + self.shin * _direction(thigh - bend, -0.015 * sign)
            tilt = np.pi / 2 - 0.3 + 0.7 * min(0.25, thigh - bend + 0.25 * vigour)
            arm = -vigour * arm_swing * np.cos(own)
            shoulder = neck - 0.045 * spine + sideways * sign * self.shoulder_width / 2
            elbow = shoulder + self.upper_arm * _direction(arm - 0.05, sign * self.splay)
            forearm = _direction(1.3 * arm + self.elbow_bend, sign * self.splay / 2)
            wrist = elbow + self.forearm * forearm
            limbs = {
                "clavicle": neck - 0.035 * spine + sideways * sign * 0.035,
                "shoulder": shoulder,
                "elbow": elbow,
                "wrist": wrist,
                "hand": wrist + 0.08 * forearm,
                "handtip": wrist + 0.16 * forearm,
                "thumb": wrist + 0.09 * forearm + 0.04 * ahead,
                "hip": hip,
                "knee": knee,
                "ankle": ankle,
                "foot": ankle + 0.15 * _direction(tilt),
                "eye": centre + 0.085 * ahead + sideways * sign * 0.032,
                "ear": centre - 0.01 * spine + sideways * sign * 0.078,
            }
            joints |= {f"{name}_{side}": place for name, place in limbs.items()}
        soles = [joints[f"ankle_{side}"][1] - ANKLE_HEIGHT for side, _ in SIDES]
        soles += [joints[f"foot_{side}"][1] - 0.02 for side, _ in SIDES]
        shift = np.array([0.015 * vigour * np.sin(phase), -min(soles), 0])
        return {name: place + shift for name, place in joints.items()}


def _direction(forwards: float, outwards: float = 0) -> Floats:
    """Straight down, swung ahead and then to the left."""
    across = np.cos(outwards)
    return np.array([np.sin(outwards), -np.cos(forwards) * across, np.sin(forwards) * across])
