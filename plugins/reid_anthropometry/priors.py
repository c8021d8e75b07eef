"""Population statistics to start from: generic ones from a model body, and the shipped ones."""

import functools
from pathlib import Path

import numpy as np

from reid_plugins import Floats, Skeleton

from . import body, walking
from .population import Population
from .skeletal import IN_EACH_VIEW, OVER_THE_FLOOR, RATIO, skeletal_measures
from .trackers import tracker_of

WEIGHTS = Path(__file__).with_name("weights")
# An adult who stands, in metres: to their left, up from the floor, and back.
_CENTRAL = {"head": (0, 1.58, 0), "neck": (0, 1.42, 0), "spine": (0, 1.12, 0.02)}
_CENTRAL |= {"pelvis": (0, 0.93, 0.02)}
_SIDED = {"shoulder": (0.17, 1.36, 0), "hip": (0.08, 0.9, 0), "elbow": (0.21, 1.09, 0.02)}
_SIDED |= {"wrist": (0.23, 0.86, -0.03), "hand": (0.23, 0.78, -0.05), "knee": (0.09, 0.48, -0.03)}
_SIDED |= {"ankle": (0.09, 0.08, 0.02), "foot": (0.1, 0.03, -0.08)}
# Each measure of the surface: its mean, the skeletal one that it follows, and its own deviation
# between people and between walks.
_SURFACE = {
    "height": (1.71, "floor to head", 0.012, 0.008),
    "head width": (0.16, None, 0.009, 0.006),
    "width at shoulders": (0.45, "shoulder width", 0.02, 0.014),
    "width at chest": (0.48, "shoulder width", 0.025, 0.015),
    "width at thighs": (0.35, "hip width", 0.02, 0.012),
    "geodesic to left shoulder": (0.28, "torso to left shoulder", 0.008, 0.012),
    "geodesic to left hip": (0.25, "torso to left hip", 0.008, 0.012),
    "geodesic to right hip": (0.25, "torso to right hip", 0.008, 0.012),
}
# Deviations between people, between views and between walks. Those of people and walks are the
# maximum-likelihood ones for UCalgary's first 13 and UTKinect, rounded.
_SIZE, _SIZE_BY_VIEW, _SIZE_BY_WALK = 0.065, 0.015, 0.009
"""As a share of the body's size."""
_JOINT, _JOINT_BY_VIEW, _JOINT_BY_WALK = 0.01, 0.012, 0.004
"""Of each joint's place, in metres. The last is a Kinect v2's."""
_MEASURE, _FLOOR, _SYMMETRY = 0.002, 0.012, 0.95
# The share of a view's offset that differs from one person, or from one walk, to the next.
_PERSONAL, _UNSTEADY = 0.1, 0.2
_ANGLE = 0.035
"""The deviation between people of a term of a limb's swing, in radians."""


@functools.cache
def _model_body() -> tuple[Floats, Floats, Floats]:
    """Its measures; and how they follow each coordinate of each joint, and its mirror image."""
    names = [*_CENTRAL, *(f"{joint}_{side}" for side in ("left", "right") for joint in _SIDED)]
    left = np.array(list(_SIDED.values()))
    joints = np.vstack([list(_CENTRAL.values()), left, left * (-1, 1, 1)]) * (1, -1, 1) + (0, 1, 3)
    step = 1e-3
    moved = joints + step * np.eye(1 + joints.size, joints.size, -1).reshape(-1, *joints.shape)
    skeleton = Skeleton("model", tuple(names), moved, np.arange(len(moved), dtype=float))
    values = skeletal_measures(skeleton, np.array([0, -1, 0, 1.0]))[0].astype(np.float64)
    own = dict(zip((*IN_EACH_VIEW, *OVER_THE_FLOOR), values.T, strict=True))
    own |= {
        name: mean + (own[base] - own[base][0] if base else np.zeros(len(moved)))
        for name, (mean, base, *_) in _SURFACE.items()
    }
    values = np.array([own[name] for name in body.NAMES])
    slopes = ((values[:, 1:] - values[:, :1]) / step).reshape(len(values), -1, 3)
    central, lefts, rights = np.split(slopes, [len(_CENTRAL), -len(_SIDED)], axis=1)
    mirrored = np.hstack([central, rights, lefts]) * (-1, 1, 1)
    return values[:, 0], slopes.reshape(len(values), -1), mirrored.reshape(len(values), -1)


def _covariance(size: float, joint: float, symmetry: float = 0) -> Floats:
    """Of the measures, from deviations of the body's size and of each joint's place.

    Measures that share a joint thus share its error, and are not counted twice.
    """
    mean, slopes, mirrored = _model_body()
    lengths = np.where(np.array(body.NAMES) == RATIO, 0, mean)
    joints = slopes @ (slopes + symmetry * mirrored).T
    return np.asarray(size**2 * np.outer(lengths, lengths) + joint**2 * joints)


@functools.cache
def body_view_offsets() -> Floats:
    """A tracker puts the joints elsewhere when it sees a body from another side."""
    is_by_view = (body.VIEW_OF[:, None] == body.VIEW_OF) & (body.VIEW_OF >= 0)
    own = np.eye(len(body.NAMES)) * (2 * _MEASURE) ** 2
    return np.asarray(is_by_view * (_covariance(_SIZE_BY_VIEW, _JOINT_BY_VIEW) + own))


def generic_body(family: str | None) -> Population:
    """People differ in size, and in where each joint lies. Trackers misplace the joints."""
    names, noise = np.array(body.NAMES), tracker_of(family).noise
    own = np.array([_SURFACE.get(n, (0, 0, _MEASURE, noise * _MEASURE))[2:] for n in names], float)
    between = _covariance(_SIZE, _JOINT, _SYMMETRY) + _PERSONAL * body_view_offsets()
    same_view = body.VIEW_OF[:, None] == body.VIEW_OF
    within = (
        _covariance(_SIZE_BY_WALK, 0) + _covariance(0, noise * _JOINT_BY_WALK) * (1 + same_view) / 2
    )
    # A side view is anything from a slight turn to a profile.
    within += _UNSTEADY * body_view_offsets() * np.isin(body.VIEW_OF, (1, 2))
    # A floor found a little too high lowers all that is measured from it.
    within += np.outer(*[_FLOOR * np.isin(names, (*OVER_THE_FLOOR, "height"))] * 2)
    between, within = between + np.diag(own[:, 0] ** 2), within + np.diag(own[:, 1] ** 2)
    return Population(_model_body()[0], between, within, np.full(len(names), 0.005**2))


def walk_view_offsets() -> Floats:
    return np.diag(np.where(walking.VIEW_OF >= 0, (1.5 * _ANGLE) ** 2, 0))


def generic_walk(family: str | None) -> Population:
    names = np.array(walking.NAMES)
    mean, spread = np.zeros(len(names)), np.full(len(names), _ANGLE)
    mean[:2], spread[:2] = (1.8, 1.15), (0.13, 0.11)
    between = np.outer(spread, spread) * ((names[:, None] == names) + np.eye(len(names))) / 2
    return Population(mean, between, np.diag((0.7 * spread) ** 2), (spread / 3) ** 2)


@functools.cache
def shipped(cue: str, family: str | None) -> Population | None:
    if family is None or not (file := WEIGHTS / f"{cue}.{family}.npz").exists():
        return None
    with np.load(file) as arrays:
        return Population(**{key: values.astype(np.float64) for key, values in arrays.items()})
