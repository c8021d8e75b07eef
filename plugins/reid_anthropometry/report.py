"""A person's measures as people read them: one value for each, with an error that covers it."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reid_plugins import Abstention, Floats, Observation, Reader, ReadOptions, Skeleton, Source

from . import priors, surface, walking
from .body import NAMES, body_measures, skeleton_of, surfaces_of
from .pooling import Measure
from .pose import STANDING, straightness, up_of
from .stature import NO_FEET, NOT_UPRIGHT
from .trackers import scales_one_model, tracker_of

log = logging.getLogger(__name__)
_ANKLE_HEIGHT = 0.07
# One standard error: of a step from one joint to the floor or the crown, in metres; and of one
# model's proportions on any person, as a share.
_GUESSED_STEP, _MODEL_PROPORTIONS = 0.03, 0.05


@dataclass(frozen=True)
class Measures(Mapping[str, Measure]):
    """By name, in metres; but the ratio has no unit, and the cadence is in steps a second."""

    found: dict[str, Measure]
    abstained: dict[str, str]
    """Why there is no `height`, no `geodesics` or no `gait`."""

    def __getitem__(self, name: str) -> Measure:
        return self.found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)


def observed(reader: Reader, source: Source, options: ReadOptions) -> Observation:
    """With a skeleton, if an annotator can give one."""
    observation = reader.read(source, options, lambda error: log.warning("%s", error))
    return reader.annotators([observation], ["skeleton"])[0]


def measures(observation: Observation) -> Measures:
    skeleton = skeleton_of(observation)
    surfaces = surfaces_of(observation, skeleton)
    found, abstained = _joined(*body_measures(observation, surfaces), skeleton), {}
    statures = [each.stature for each in surfaces]
    measured = [each.error for each in statures if isinstance(each, Measure)]
    if measured:
        error = np.hypot(found["height"].error, min(measured))
        found["height"] = Measure(found["height"].value, float(error))
    if skeleton:
        straight = straightness(skeleton, up_of(skeleton, observation.floor))
        _add_estimates(found, tracker_of(skeleton.family).crown_over_head, straight)
        statures.insert(0, NOT_UPRIGHT if np.isfinite(straight).any() else NO_FEET)
    if "height" not in found:
        reasons = (each.reason for each in statures if isinstance(each, Abstention))
        abstained["height"] = next(reasons, "the input has no skeleton or depth")
    if not found.keys() & surface.GEODESICS:
        abstained["geodesics"] = "they take depth, joints, and a bare view of an erect chest"
    walk = skeleton and walking.walking_measures(skeleton, observation.floor)
    if skeleton and isinstance(walk, tuple):
        noise = tracker_of(skeleton.family).noise
        errors = np.hypot(walk[1], np.sqrt(noise * np.diag(priors.generic_walk(None).within)))
        found |= {walking.NAMES[n]: Measure(float(walk[0][n]), float(errors[n])) for n in (0, 1)}
    else:
        abstained["gait"] = (
            walk.reason if isinstance(walk, Abstention) else "the input has no skeleton"
        )
    return Measures(dict(sorted(found.items(), key=lambda item: item[0] != "height")), abstained)


def height_in(values: Floats, errors: Floats, family: str | None) -> float | None:
    """The height that `measures` gives, from the values of NAMES alone."""
    found = _joined(values, errors, None)
    if family:
        _add_estimates(found, tracker_of(family).crown_over_head, np.empty(0))
    return found["height"].value if "height" in found else None


def _joined(values: Floats, errors: Floats, skeleton: Skeleton | None) -> dict[str, Measure]:
    """Each measure over its views, with the error that all frames of one walk share."""
    shared = np.diag(priors.generic_body(skeleton.family if skeleton else None).within)
    if skeleton and scales_one_model(skeleton):
        is_bone = [
            not (name.startswith(("floor", "ankles")) or name in surface.NAMES) for name in NAMES
        ]
        shared = shared + (_MODEL_PROPORTIONS * values * is_bone) ** 2
    found = {}
    for name in dict.fromkeys(NAMES):
        if (own := (np.array(NAMES) == name) & np.isfinite(values)).any():
            weights = errors[own] ** -2
            mean = np.average(values[own], weights=weights)
            spread = np.average((values[own] - mean) ** 2 + shared[own], weights=weights)
            found[name] = Measure(float(mean), float(np.sqrt(1 / weights.sum() + spread)))
    return found


def _add_estimates(found: dict[str, Measure], crown: float, straight: Floats) -> None:
    """What no floor or depth image gave is estimated from the joints, less surely."""
    standing = straight[straight >= STANDING]
    stoop = max(0.0, 0.99 - float(np.median(standing))) if len(standing) else 0
    for name, base, step, share in (
        ("floor to head", "ankles to head", _ANKLE_HEIGHT, 0),
        ("floor to neck", "ankles to neck", _ANKLE_HEIGHT, 0),
        ("height", "floor to head", crown, stoop),
    ):
        if name not in found and (known := found.get(base)):
            error = np.linalg.norm([known.error, _GUESSED_STEP, share * known.value])
            found[name] = Measure(known.value + step, float(error))
