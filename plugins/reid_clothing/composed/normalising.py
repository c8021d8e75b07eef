"""Ways to make colours depend less on the light."""

from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from reid_plugins import Floats, Image

from .interfaces import Normalisation, Person


def _pixels(values: Floats) -> Image:
    return np.asarray(values.round().clip(0, 255), np.uint8)


def _sample(person: Person) -> Floats:
    """With a mask, the background must not matter."""
    own = person.raw.reshape(-1, 3) if person.given_mask is None else person.raw[person.given_mask]
    return own.astype(np.float32)


class Chromaticity(Normalisation):
    def __call__(self, person: Person) -> Image:
        lifted = person.raw + np.float32(1e-3)
        return _pixels(255 * lifted / lifted.sum(axis=2, keepdims=True))


class GreyWorld(Normalisation):
    """Under 1, `colour` and `level` go part of the way: all of it turns a red coat grey."""

    colour: float = Field(1, ge=0, le=1)
    level: float = Field(1, ge=0, le=1)

    def __call__(self, person: Person) -> Image:
        mask = None if person.given_mask is None else person.given_mask.view(np.uint8)
        light = np.array(cv2.mean(person.raw, mask)[:3]) + 1e-3
        # The person alone says less about the light than the whole crop does.
        colour, level = (
            each if mask is None or each == 1 else 0.6 * each for each in (self.colour, self.level)
        )
        gains = (light.mean() / light) ** colour * (110 / light.mean()) ** level
        return np.asarray(cv2.transform(person.raw, np.diag(gains)), np.uint8)


class Affine(Normalisation):
    def __call__(self, person: Person) -> Image:
        own = _sample(person)
        return _pixels(128 + 50 * (person.raw - own.mean(axis=0)) / own.std(axis=0).clip(1))


class Equalise(Normalisation):
    channels: Literal["each", "value"] = "each"
    """With "value", hue and saturation stay as they are."""

    def __call__(self, person: Person) -> Image:
        own, levels = _sample(person).astype(np.intp), person.raw
        if self.channels == "value":
            own, levels = own.max(axis=1, keepdims=True), levels.max(axis=2, keepdims=True)
        ranks = np.stack([np.bincount(each, minlength=256).cumsum() for each in own.T], axis=1)
        even = 255 * ranks[levels, np.arange(own.shape[1])] / len(own)
        return _pixels(even * (person.raw + 1.0) / (levels + 1.0))


class Retinex(Normalisation):
    """Each pixel against its surroundings at two scales, stretched alike in all channels."""

    def __call__(self, person: Person) -> Image:
        lifted = person.raw + np.float32(1)
        surround = sum(np.log(cv2.GaussianBlur(lifted, (0, 0), each)) for each in (5, 20)) / 2
        ratios = np.log(lifted) - surround
        low, high = np.quantile(ratios, (0.01, 0.99))
        return _pixels(255 * (ratios - low) / max(high - low, 1e-3))
