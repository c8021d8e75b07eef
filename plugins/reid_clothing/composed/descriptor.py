"""The one pipeline from a crop to its numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reid_plugins import METRICS, ConfigError, Floats, build_choice

from ..options import ClothingOptions
from . import catalogue
from .interfaces import HEIGHT, WIDTH, BodyModel, Feature, Normalisation, Person

_MOST_NUMBERS = 500_000
_SAMPLE_JOINTS = {
    f"{name}_{side}": np.array([column, row], float)
    for name, row in (("shoulder", 28), ("hip", 64), ("knee", 92), ("ankle", 120))
    for side, column in (("left", 18), ("right", 30))
}


@dataclass(frozen=True)
class Block:
    """Where one feature's numbers are in a descriptor."""

    feature: Feature
    start: int
    shape: tuple[int, ...]

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + int(np.prod(self.shape)))

    def of(self, vectors: Floats) -> Floats:
        return vectors[:, self.span].reshape(len(vectors), *self.shape)


class Descriptor:
    def __init__(self, options: ClothingOptions) -> None:
        self._normalise: Normalisation | None = None
        if options.normalise:
            self._normalise = build_choice(
                "normalisation", options.normalise, catalogue.NORMALISATIONS
            )
        self._body: BodyModel = build_choice("body model", options.body, catalogue.BODY_MODELS)
        self._features: list[Feature] = [
            build_choice("feature", f, catalogue.FEATURES) for f in options.features
        ]
        self.signature: str = getattr(self._body, "signature", "")
        sample = np.random.default_rng(0).integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)
        parts, described = self.described(Person(sample, None, _SAMPLE_JOINTS))
        self._part_count = len(parts)
        self.blocks: list[Block] = []
        for feature, values in zip(self._features, described, strict=True):
            self.blocks.append(
                Block(feature, self.blocks[-1].span.stop if self.blocks else 0, values.shape)
            )
        if self.blocks[-1].span.stop > _MOST_NUMBERS:
            raise ConfigError(
                f"these features give over {_MOST_NUMBERS:,} numbers: use fewer bins or parts"
            )
        self.matcher = self._matcher(options)

    def described(self, person: Person) -> tuple[Floats, list[Floats]]:
        """The parts, and each feature's numbers."""
        person.image = self._normalise(person) if self._normalise else person.raw
        whole = np.ones((1, HEIGHT, WIDTH), np.float32)
        whole = whole if person.given_mask is None else whole * person.given_mask
        parts = self._body(person) * whole
        return parts, [each(person, whole if each.whole else parts) for each in self._features]

    def __call__(self, person: Person) -> Floats:
        pairs = zip(self._features, self.described(person)[1], strict=True)
        return np.concatenate(
            [(v if f.is_bag else f.weight * v).ravel() for f, v in pairs], dtype=np.float32
        )

    def pooled(self, vectors: Floats, weights: Floats) -> Floats:
        """The weighted mean; bags, whose slots do not correspond, come from the best crop."""
        mean: Floats = (weights / weights.sum()) @ vectors
        for block in (each for each in self.blocks if each.feature.is_bag):
            mean[block.span] = vectors[weights.argmax(), block.span]
        return mean

    def _matcher(self, options: ClothingOptions) -> Any:
        matcher: Any = None
        if options.matcher not in (catalogue.CONCATENATION, {"use": catalogue.CONCATENATION}):
            known = catalogue.MATCHERS | METRICS
            matcher = build_choice("matcher", options.matcher, known, [catalogue.CONCATENATION])
        weights = getattr(matcher, "parts", None)
        if weights and (len(weights) != self._part_count or min(weights) <= 0):
            raise ConfigError(
                f"`parts` needs a positive weight for each of {self._part_count} parts"
            )
        if hasattr(matcher, "blocks"):
            return matcher.set_params(blocks=self.blocks)
        if any(each.is_bag for each in self._features):
            raise ConfigError(
                "bags of local features need the matcher `weights` or `dissimilarity`"
            )
        return matcher
