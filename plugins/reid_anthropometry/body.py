"""All the measures of one observation."""

import numpy as np

from reid_plugins import DepthView, Floats, Observation, Skeleton

from . import surface
from .measure import Measure, aggregate
from .pose import VIEWS, tracked, turn, view_of, with_true_sides
from .skeletal import ANKLE_HEIGHT, IN_EACH_VIEW, OVER_THE_FLOOR, skeletal_measures

NAMES = (*IN_EACH_VIEW * len(VIEWS), *OVER_THE_FLOOR, *surface.NAMES)
_JOINT_NOISE, _SURFACE_NOISE = 0.012, 0.012
# Fitted on KGBD's people 1–82: their stated heights against the Kinect v1 head joint.
_CROWN_OVER_HEAD = 0.125


def skeleton_of(observation: Observation) -> Skeleton | None:
    return observation.skeleton and tracked(with_true_sides(observation.skeleton))


def surfaces_of(observation: Observation, skeleton: Skeleton | None) -> list[surface.Surface]:
    def pose_at(view: DepthView) -> Skeleton | None:
        if skeleton is None or abs(skeleton.times - view.time).min() > 0.01:
            return None
        return skeleton.between(view.time - 0.0101, view.time + 0.0101)

    return [surface.measure_surface(v, pose_at(v), observation.floor) for v in observation.depths]


def body_measures(observation: Observation) -> tuple[Floats, Floats]:
    """The values of NAMES, NaN where there is none, and their errors."""
    result = np.full((2, len(NAMES)), np.nan)
    if skeleton := skeleton_of(observation):
        lengths, heights = skeletal_measures(skeleton, observation.floor)
        views = view_of(turn(skeleton))[:, None]
        by_view = [np.where(views == view, lengths, np.nan) for view in range(len(VIEWS))]
        columns = np.hstack([*by_view, heights])
        result[:, : columns.shape[1]] = aggregate(columns, skeleton.times, _JOINT_NOISE)
    if surfaces := surfaces_of(observation, skeleton):
        values = np.array([[s.values.get(n, np.nan) for n in surface.NAMES] for s in surfaces])
        times = np.array([view.time for view in observation.depths])
        result[:, -len(surface.NAMES) :] = aggregate(values, np.sort(times), _SURFACE_NOISE)
    return result[0], result[1]


def measures(observation: Observation) -> dict[str, Measure]:
    """By name, in metres, with the views joined. The ratio has no unit."""
    values, errors = body_measures(observation)
    found = {}
    for name in dict.fromkeys(("height", *NAMES)):
        own = (np.array(NAMES) == name) & np.isfinite(values)
        if own.any():
            weights = errors[own] ** -2
            mean = float(np.average(values[own], weights=weights))
            disagreement = np.average((values[own] - mean) ** 2, weights=weights) / own.sum()
            found[name] = Measure(mean, float(np.sqrt(1 / weights.sum() + disagreement)))
    # What no floor or depth image gave is estimated from the feet, less surely.
    for name, base, extra in (
        ("floor to head", "ankles to head", ANKLE_HEIGHT),
        ("floor to neck", "ankles to neck", ANKLE_HEIGHT),
        ("height", "floor to head", _CROWN_OVER_HEAD),
    ):
        if name not in found and base in found:
            found[name] = Measure(
                found[base].value + extra, float(np.hypot(found[base].error, 0.03))
            )
    return dict(sorted(found.items(), key=lambda item: item[0] != "height"))
