"""Describes each crop, and pools an observation's crops by their quality."""

import itertools
from collections.abc import Sequence
from datetime import timedelta

import cv2
import numpy as np

from reid_plugins import (
    Abstention,
    Calibration,
    Cue,
    Floats,
    Image,
    Mask,
    Observation,
    Template,
    unit_rows,
)

from .classic import describe_crops
from .embedder import SHIPPED, Embedder
from .options import ClothingOptions

_SMALLEST_HEIGHT, _SMALLEST_WIDTH, _FULL_QUALITY_HEIGHT = 20, 6, 80
_MOST_CROPS = 32


class Clothing(Cue):
    needs = ("crops",)
    options_model = ClothingOptions
    options: ClothingOptions
    thread_safe = True
    lifetime = timedelta(hours=12)

    def __init__(self, options: ClothingOptions | None = None) -> None:
        super().__init__(options)
        self._embedder = Embedder(self.options) if self.options.method == "network" else None
        self.calibration = Calibration.shipped(SHIPPED.parent, self.options.method)
        if self.options.model and self.calibration:
            # Another network is about as telling, but on a scale that only the gallery can show.
            self.calibration = self.calibration.model_copy(update={"mean": 0.5, "deviation": 0.15})

    def fingerprint(self) -> str:
        # Where the file lies, and what runs it, does not change a template.
        settings = self.options.model_dump_json(exclude={"model", "providers", "size"})
        return settings + (self._embedder.signature if self._embedder else "")

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        frames = [_usable_frames(observation) for observation in observations]
        flat = [frame for own in frames if not isinstance(own, Abstention) for frame in own]
        described = iter(zip(*self._vectors(flat), strict=True) if flat else ())
        return [
            own
            if isinstance(own, Abstention)
            else _pooled(*map(np.array, zip(*itertools.islice(described, len(own)), strict=True)))
            for own in frames
        ]

    def _vectors(self, frames: Sequence[tuple[Image, Mask | None, float]]) -> tuple[Floats, Floats]:
        crops, masks, qualities = zip(*frames, strict=True)
        if self._embedder is None:
            return describe_crops(crops, masks), np.array(qualities)
        vectors, person = self._embedder(crops)
        return unit_rows(vectors), person * qualities


def _pooled(vectors: Floats, qualities: Floats) -> Template:
    """One crop is worth 0.7 of a whole track."""
    weights = qualities**2 + 1e-6
    plenty = min(1, np.log(weights.sum() / weights.max()) / np.log(5))
    return Template(unit_rows(weights @ vectors), qualities.max() * (0.7 + 0.3 * plenty))


def _usable_frames(observation: Observation) -> list[tuple[Image, Mask | None, float]] | Abstention:
    """Each usable crop with its mask and quality, or else why the last one was no use."""
    usable, reason = [], ""
    step = -(-len(observation.crops) // _MOST_CROPS)
    for crop, mask in list(itertools.zip_longest(observation.crops, observation.masks))[::step]:
        height, width = crop.shape[:2]
        mean, deviation = cv2.meanStdDev(crop)
        if height < _SMALLEST_HEIGHT or width < _SMALLEST_WIDTH:
            reason = f"the crop is too small: {width} × {height} pixels"
        elif mean.max() + 2 * deviation.max() < 20:
            reason = "the crop is too dark to show colours"
        elif deviation.max() < 1.5:
            reason = "the crop is blank"
        else:
            size = min(1, height / _FULL_QUALITY_HEIGHT)
            shape = min(1, height / width / 1.4)
            contrast = min(1, deviation.max() / 20)
            cover = 1 if mask is None else min(1, 0.05 + mask.mean() / 0.2)
            usable.append((crop, mask, float(size * shape * contrast * cover)))
    return usable or Abstention(reason)
