"""Describes each crop, and pools an observation's crops by their quality."""

import copy
import itertools
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple, Self

import cv2
import numpy as np

from reid_plugins import (
    Abstention,
    Calibration,
    Cue,
    Floats,
    Image,
    InputError,
    Integers,
    Landmarks,
    Mask,
    Observation,
    Posture,
    Template,
    Templates,
    unit_rows,
)

from .composed.descriptor import Descriptor
from .composed.drawing import draw_descriptor
from .composed.interfaces import Person
from .embedder import SHIPPED, Embedder
from .options import ClothingOptions
from .partial import WHOLE, embedded
from .presets import EARLIER_PRESETS, PRESETS

_SMALLEST_HEIGHT, _SMALLEST_WIDTH, _FULL_QUALITY_HEIGHT = 20, 6, 80
_MOST_CROPS = 32
# Without a floor, doubt about which crops show a person would outweigh how alike they are.
_LEAST_PERSON, _LEAST_EXTENT = 0.2, 0.24
_PICTORIAL_IN_0_2_0 = "9e33081084e822140599c1a736c670e38ae145c842c0ccaeccd186c55020d0af"
_NETWORK_IN_0_2_0 = "acdc569bad787fd2521a004f3dbd0b2f6925b727f6ba7143b9fedfe6586e2106 (128, 64)"


class _Frame(NamedTuple):
    crop: Image
    mask: Mask | None
    landmarks: Landmarks | None
    quality: float
    extent: float
    """The share of the person's height that it shows."""


class Clothing(Cue):
    needs = ("crops",)
    options_model = ClothingOptions
    options: ClothingOptions
    thread_safe = True
    lifetime = timedelta(hours=12)

    def __init__(self, options: ClothingOptions | None = None) -> None:
        super().__init__(options)
        self._describer = (Descriptor if self.options.features else Embedder)(self.options)
        self._matcher = getattr(self._describer, "matcher", None)
        if self.options == ClothingOptions(**PRESETS["classic"]):
            self.calibration = Calibration.shipped(SHIPPED.parent, "classic")
        elif not self.options.features:
            self.calibration = Calibration.shipped(SHIPPED.parent, self.options.network)
            self.uses = ("masks", "landmarks")
        elif self.options.masks:
            self.uses = ("masks",)
        if self.options.model and self.calibration:
            # Another network is about as telling, but on a scale that only the gallery can show.
            self.calibration = self.calibration.model_copy(update={"mean": 0.5, "deviation": 0.15})

    @property
    def is_vector(self) -> bool:
        return self._matcher is None

    def fingerprint(self) -> str:
        return _settings(self.options) + self._describer.signature

    def earlier_fingerprints(self) -> list[str]:
        if not self.options.features:
            return [] if self.options.model else [_settings(self.options) + _NETWORK_IN_0_2_0]
        then = self.options
        for name, options in EARLIER_PRESETS.items():
            if self.options == ClothingOptions(**PRESETS[name]):
                then = ClothingOptions(**options)
        return [_settings(then) + each for each in ("", _PICTORIAL_IN_0_2_0)]

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        if isinstance(self._describer, Descriptor):
            frames = [_usable_frames(each, by_joints=False) for each in observations]
            return [
                own if isinstance(own, Abstention) else _composed(self._describer, own)
                for own in frames
            ]
        frames = [_usable_frames(each, by_joints=True) for each in observations]
        usable = [each for own in frames if not isinstance(own, Abstention) for each in own]
        network = None if self.options.model else self.options.network
        crops, extents = [each.crop for each in usable], np.array([each.extent for each in usable])
        vectors, is_person = (
            embedded(self._describer, network, crops, extents) if usable else np.empty((2, 0))
        )
        results: list[Template | Abstention] = []
        first = 0
        for own in frames:
            if isinstance(own, Abstention):
                results.append(own)
                continue
            span, first = slice(first, first + len(own)), first + len(own)
            weights, quality = _weighed(
                is_person[span].clip(_LEAST_PERSON) * [each.quality for each in own]
            )
            results.append(Template(unit_rows(weights @ unit_rows(vectors[span])), quality))
        return results

    def fit(self, templates: Templates, people: Integers) -> Self:
        fitted = copy.copy(self)
        fitted._matcher = self._matcher and copy.copy(self._matcher).fit(templates.data, people)
        return fitted

    def compare(self, probes: Templates, gallery: Templates) -> Floats:
        if self._matcher is None:
            return probes.unit @ gallery.unit.T
        return np.asarray(self._matcher.similarity(probes.data, gallery.data))

    def draw(self, observation: Observation) -> Image | None:
        frames = _usable_frames(observation, by_joints=False)
        if isinstance(self._describer, Embedder) or isinstance(frames, Abstention):
            return None
        return draw_descriptor(self._describer, Person.of(*frames[len(frames) // 2][:3]))


def _settings(options: ClothingOptions) -> str:
    # Where the file lies, and what runs it, does not change a template.
    left_out = {"model", "providers", "precision", "size", *(["network"] if options.model else [])}
    return options.model_dump_json(exclude=left_out, exclude_defaults=True)


def _composed(descriptor: Descriptor, frames: Sequence[_Frame]) -> Template | Abstention:
    try:
        vectors = np.array([descriptor(Person.of(*each[:3])) for each in frames])
    except InputError as error:
        return Abstention(str(error))
    weights, quality = _weighed(np.array([each.quality for each in frames]))
    pooled = descriptor.pooled(vectors, weights)
    return Template(pooled if descriptor.matcher else unit_rows(pooled), quality)


def _weighed(qualities: Floats) -> tuple[Floats, float]:
    """Each crop's weight, and the quality of them all. One crop is worth 0.7 of a whole track."""
    weights = qualities**2 + 1e-6
    plenty = min(1, np.log(weights.sum() / weights.max()) / np.log(5))
    return weights, float(qualities.max() * (0.7 + 0.3 * plenty))


def _usable_frames(observation: Observation, by_joints: bool) -> list[_Frame] | Abstention:
    """Each usable crop, or else why the last one was no use."""
    usable, reason, least_cover = [], "", _LEAST_PERSON if by_joints else 0.05
    step = -(-len(observation.crops) // _MOST_CROPS)
    frames = itertools.zip_longest(observation.crops, observation.masks, observation.landmarks)
    for crop, mask, landmarks in list(frames)[::step]:
        height, width = crop.shape[:2]
        mean, deviation = (max(each.ravel().tolist()) for each in cv2.meanStdDev(crop))
        posture = Posture.of(landmarks, height) if by_joints and landmarks else None
        extent = posture.extent if posture and posture.extent < WHOLE else 1
        if height < _SMALLEST_HEIGHT or width < _SMALLEST_WIDTH:
            reason = f"the crop is too small: {width} × {height} pixels"
        elif mean + 2 * deviation < 20:
            reason = "the crop is too dark to show colours"
        elif deviation < 1.5:
            reason = "the crop is blank"
        elif extent < _LEAST_EXTENT:
            reason = "the picture shows only the head"
        else:
            size = min(1, height / extent / _FULL_QUALITY_HEIGHT)
            shape = min(1, height / extent / width / 1.4) * extent**0.5
            contrast = min(1, deviation / 20)
            cover = 1 if mask is None else min(1, least_cover + mask.mean() / 0.2)
            quality = float(size * shape * contrast * cover)
            usable.append(_Frame(crop, mask, landmarks, quality, extent))
    return usable or Abstention(reason)
