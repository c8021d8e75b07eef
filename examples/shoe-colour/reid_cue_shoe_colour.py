"""The colour of the shoes, which often stay when a coat comes off."""

import itertools
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from reid_plugins import Abstention, Cue, CueSpec, Floats, Image, Observation, Template, hookimpl

PALETTE = np.array(list(itertools.product(np.linspace(20, 235, 6), repeat=3)))


class ShoeColour(Cue):
    needs = ("crops",)
    lifetime = timedelta(days=1)
    thread_safe = True

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        return [self.shoes(each) for each in observations]

    def shoes(self, observation: Observation) -> Template | Abstention:
        crops = [crop for crop in observation.crops if len(crop) >= 50 and crop.shape[1] >= 8]
        if not crops:
            return Abstention("too small to show shoes")
        return Template(np.sqrt(np.mean([histogram(crop) for crop in crops], axis=0)))


def histogram(crop: Image) -> Floats:
    """Of the lowest eighth, where each pixel counts by how unlike the floor at the sides it is."""
    step = max(1, len(crop) // 128)
    feet = crop[-len(crop) // 8 :: step, ::step].astype(float)
    pixels, floor = feet.reshape(-1, 1, 3), feet[:, [0, -1]].reshape(-1, 3)
    weights = np.linalg.norm(pixels - floor, axis=2).min(axis=1).clip(1, 60) ** 3
    nearness = np.exp(-((pixels - PALETTE) ** 2).sum(axis=2) / (2 * 18**2))
    return np.asarray(np.average(nearness, axis=0, weights=weights))


@hookimpl
def register_cues() -> list[CueSpec]:
    return [CueSpec("shoe-colour", ShoeColour, "the colour of the shoes")]
