"""Population statistics to start from: rough ones from common knowledge, and the shipped ones."""

import functools
from pathlib import Path

import numpy as np

from . import body, walking
from .population import Population

WEIGHTS = Path(__file__).with_name("weights")
# Rough adult means in metres, by a word of the measure's name; the first that fits counts.
_MEANS = {
    "ratio": 0.58,
    "ankles to head": 1.47,
    "ankles to neck": 1.3,
    "floor to head": 1.56,
    "floor to neck": 1.4,
    "floor to shoulders": 1.34,
    "floor to torso": 1.07,
    "height": 1.71,
    "head width": 0.16,
    "width at shoulders": 0.45,
    "width at chest": 0.48,
    "width at thighs": 0.35,
    "geodesic to left shoulder": 0.28,
    "geodesic": 0.23,
    "head to neck": 0.18,
    "neck to torso": 0.33,
    "torso to pelvis": 0.08,
    "head to pelvis": 0.58,
    "shoulder width": 0.32,
    "hip width": 0.15,
    "neck to": 0.2,
    "head to": 0.33,
    "t shoulder": 0.28,
    "pelvis to": 0.11,
    "t hip": 0.16,
    "flank": 0.37,
    "upper arm": 0.26,
    "forearm": 0.24,
    "hand": 0.08,
    "thigh": 0.45,
    "shin": 0.38,
    "foot": 0.09,
}


def generic_body() -> Population:
    """Everything grows with overall size, and each measure has a little of its own."""
    names = np.array(body.NAMES)
    mean = np.array([next(v for word, v in _MEANS.items() if word in name) for name in names])
    is_stature = mean > 1
    size = np.where(np.char.find(names, "ratio") >= 0, 0, 0.05 * mean)
    own = np.where(is_stature, 0.012, 0.004 + 0.035 * mean)
    same = 0.8 * (names[:, None] == names) + 0.2 * np.eye(len(names))
    between = np.outer(size, size) + np.outer(own, own) * same
    # A floor found a little too high lowers all that is measured from it.
    floor = 0.012 * ((np.char.find(names, "floor") >= 0) | (names == "height"))
    noise = np.where(is_stature, 0.01, 0.003 + 0.025 * mean)
    within = np.diag(noise**2) + np.outer(floor, floor) + 0.03 * np.outer(size, size)
    return Population(mean, between, within, np.full(len(mean), 0.005**2))


def generic_walk() -> Population:
    mean, spread = np.zeros(len(walking.NAMES)), np.full(len(walking.NAMES), 0.035)
    mean[:2], spread[:2] = (1.8, 1.15), (0.13, 0.11)
    return Population(mean, np.diag(spread**2), np.diag((0.7 * spread) ** 2), (spread / 3) ** 2)


@functools.cache
def shipped(name: str) -> Population:
    with np.load(WEIGHTS / f"{name}.npz") as arrays:
        return Population(**{key: values.astype(np.float64) for key, values in arrays.items()})
