"""The parts that a descriptor is composed of. Each is a pydantic model of its own options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import cv2
import numpy as np
from pydantic import PositiveFloat

from reid_plugins import Floats, Image, Integers, Mask, Options, estimate_mask

HEIGHT, WIDTH = 128, 48
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
_SPACES = {"hsv": cv2.COLOR_RGB2HSV_FULL, "ycbcr": cv2.COLOR_RGB2YCrCb, "lab": cv2.COLOR_RGB2Lab}


@dataclass(eq=False)
class Person:
    """One crop at HEIGHT × WIDTH. Body models and texture look at `raw`, colour at `image`."""

    raw: Image
    given_mask: Mask | None = None
    landmarks: Mapping[str, Floats] = field(default_factory=dict)
    """Joints by name, as (column, row)."""
    image: Image = field(init=False)

    def __post_init__(self) -> None:
        self.image = self.raw

    @classmethod
    def of(
        cls,
        crop: Image,
        mask: Mask | None = None,
        landmarks: Mapping[str, tuple[float, float]] | None = None,
    ) -> "Person":
        def resized(values: np.ndarray) -> np.ndarray:
            method = cv2.INTER_AREA if len(values) > 1.5 * HEIGHT else cv2.INTER_LINEAR
            return cv2.resize(values, (WIDTH, HEIGHT), interpolation=method)

        small = None if mask is None else resized(mask.astype(np.float32)) > 0.7
        scale = np.array([WIDTH / crop.shape[1], HEIGHT / len(crop)])
        joints = {name: scale * place for name, place in (landmarks or {}).items()}
        return cls(resized(crop), small if small is not None and small.any() else None, joints)

    @cached_property
    def mask(self) -> Mask:
        """The one given, else an estimate."""
        return estimate_mask(self.raw) if self.given_mask is None else self.given_mask

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.raw, cv2.COLOR_RGB2GRAY)

    def colours(self, space: str) -> np.ndarray:
        """Each channel from 0 to 255."""
        if space == "rgb":
            return self.image
        converted = cv2.cvtColor(self.image, _SPACES[space])
        return converted[..., [0, 2, 1]] if space == "ycbcr" else converted


class Normalisation(Options):
    def __call__(self, person: Person) -> Image:
        raise NotImplementedError


class BodyModel(Options):
    def __call__(self, person: Person) -> Floats:
        """Parts × HEIGHT × WIDTH: how far each pixel belongs to each. Always as many parts."""
        raise NotImplementedError


class Feature(Options):
    weight: PositiveFloat = 1
    whole: bool = False
    """Whether it takes the person as one part, whatever the body model."""
    is_bag: ClassVar[bool] = False

    def __call__(self, person: Person, parts: Floats) -> Floats:
        """Parts × numbers, each row about one long; the shape must be the same for every person.

        For a bag: parts × slots × (weight, column, row, numbers…), with weight 0 in empty slots.
        """
        raise NotImplementedError


def histograms(codes: Integers, weights: Floats, bins: int) -> Floats:
    """For each part, the square roots of its shares: their distance is then Hellinger's."""
    flat = weights.reshape(len(weights), -1)
    counts = np.array([np.bincount(codes.ravel(), own, bins) for own in flat], np.float32)
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1e-9)))


def joined(blocks: list[Floats]) -> Floats:
    return np.asarray(np.hstack(blocks) / np.float32(len(blocks) ** 0.5))


def polygons(corners: Floats) -> Floats:
    """A part for each convex polygon of (column, row) corners."""
    parts = np.zeros((len(corners), HEIGHT, WIDTH), np.float32)
    for part, own in zip(parts, corners, strict=True):
        cv2.fillConvexPoly(part, own.round().astype(np.int32), (1,))
    return parts


def limbs(starts: Floats, ends: Floats, widths: Floats) -> Floats:
    """A part for each rectangle around the line from a start to its end."""
    along = ends - starts
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-6)
    across = across * widths[:, None] / 2
    return polygons(np.stack([starts - across, starts + across, ends + across, ends - across], 1))
