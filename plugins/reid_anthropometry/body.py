"""All the measures of one observation, in each view of the body."""

from collections.abc import Sequence

import numpy as np

from reid_plugins import DepthView, Floats, Observation, Skeleton

from . import surface
from .pooling import aggregate
from .pose import VIEWS, turn, view_of, with_true_sides
from .skeletal import IN_EACH_VIEW, OVER_THE_FLOOR, skeletal_measures

NAMES = (*IN_EACH_VIEW * len(VIEWS), *OVER_THE_FLOOR, *surface.NAMES)
VIEW_OF = np.arange(len(NAMES)) // len(IN_EACH_VIEW)
"""For each of NAMES, its index in VIEWS; -1 if it is the same from any side."""
VIEW_OF[len(VIEWS) <= VIEW_OF] = -1
_JOINT_NOISE, _SURFACE_NOISE = 0.012, 0.012
_RARE_VIEW = 0.1


def skeleton_of(observation: Observation) -> Skeleton | None:
    return observation.skeleton and with_true_sides(observation.skeleton)


def surfaces_of(observation: Observation, skeleton: Skeleton | None) -> list[surface.Surface]:
    def pose_at(view: DepthView) -> Skeleton | None:
        if skeleton is None or abs(skeleton.times - view.time).min() > 0.01:
            return None
        return skeleton.between(view.time - 0.0101, view.time + 0.0101)

    return [surface.measure_surface(v, pose_at(v), observation.floor) for v in observation.depths]


def body_measures(
    observation: Observation, surfaces: Sequence[surface.Surface] | None = None
) -> tuple[Floats, Floats]:
    """The values of NAMES, NaN where there is none, and the errors that their frames leave."""
    result = np.full((2, len(NAMES)), np.nan)
    if skeleton := skeleton_of(observation):
        values, weights = skeletal_measures(skeleton, observation.floor)
        columns = [(*IN_EACH_VIEW, *OVER_THE_FLOOR).index(n) for n in NAMES[: -len(surface.NAMES)]]
        views = VIEW_OF[: len(columns)]
        is_in_view = (view_of(turn(skeleton))[:, None] == views) | (views < 0)
        result[:, : len(columns)] = aggregate(
            np.where(is_in_view, values[:, columns], np.nan),
            skeleton.times,
            _JOINT_NOISE,
            # A view that shows in only a few frames of many is mostly the tracker's slip.
            weights[:, columns] * (is_in_view.mean(axis=0) / _RARE_VIEW).clip(max=1),
        )
    if surfaces := surfaces_of(observation, skeleton) if surfaces is None else surfaces:
        values = np.array([[s.values.get(n, np.nan) for n in surface.NAMES] for s in surfaces])
        times = np.array([view.time for view in observation.depths])
        result[:, -len(surface.NAMES) :] = aggregate(values, np.sort(times), _SURFACE_NOISE)
    return result[0], result[1]
