"""Stature from one calibrated camera: the feet are on the floor, and the crown above them."""

from collections.abc import Sequence

import numpy as np

from reid_plugins import (
    Abstention,
    Calibration,
    Cue,
    Floats,
    Observation,
    Scores,
    Template,
    Templates,
)

from .pooling import aggregate

# Between two adults, whose own deviation is 9 cm; and from one visit to the next.
_BETWEEN_PEOPLE, _BETWEEN_VISITS = 0.127, 0.035
_FRAME_NOISE, _FRAME_SECONDS = 0.06, 0.1


def heights(sightlines: Floats, floor: Floats) -> Floats:
    """For each frame; NaN where the feet are above the horizon."""
    up, lens_height = floor[:3], floor[3]
    rises = sightlines @ up
    reaches = np.linalg.norm(sightlines - rises[..., None] * up, axis=2).clip(1e-9)
    feet, crown = (rises / reaches).T
    return np.asarray(lens_height * (1 - crown / np.where(feet < 0, feet, np.nan)))


class Height(Cue):
    needs = ("sightlines", "floor")
    thread_safe = True
    # In closed form: between different people the score is the negative of a half-normal.
    calibration = Calibration(mean=-0.7, deviation=0.6, tail=1.4, separation=0.9)

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        results: list[Template | Abstention] = []
        for each in observations:
            assert each.sightlines is not None
            assert each.floor is not None
            values = heights(each.sightlines, each.floor)
            times = np.arange(len(values)) * _FRAME_SECONDS
            [value], [error] = aggregate(values[:, None], times, _FRAME_NOISE)
            results.append(
                Template(np.array([value, error]))
                if 0.7 < value < 2.4
                else Abstention(f"a height of {value:.2f} m: is the camera's calibration right?")
            )
        return results

    def height_of(self, template: Template) -> float:
        return float(template.data[0])

    def compare(self, probes: Templates, gallery: Templates) -> Scores:
        (ours, our_errors), (theirs, their_errors) = probes.data.T, gallery.data.T
        noise = _BETWEEN_VISITS**2 + our_errors[:, None] ** 2 + their_errors**2
        return Scores(-abs(ours[:, None] - theirs) / _BETWEEN_PEOPLE, _BETWEEN_VISITS**2 / noise)
