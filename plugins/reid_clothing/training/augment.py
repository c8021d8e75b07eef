"""What other sites do to a crop, and crops that show no usable person."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
HEIGHT, WIDTH = 128, 64

# Swapping colour channels dresses a person in new clothes: a new identity at no cost.
RECOLOURINGS = ((0, 1, 2), (2, 1, 0), (1, 0, 2), (0, 2, 1), (1, 2, 0), (2, 0, 1))

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)
_HALF = np.array([WIDTH / 2, HEIGHT / 2], np.float32)
_ROWS, _COLUMNS = np.mgrid[0:HEIGHT, 0:WIDTH]
_BODY_HALF_WIDTH = np.interp(_ROWS, [0, 14, 28, 70, 127], [13, 15, 25, 25, 22])
_BODY = np.clip((_BODY_HALF_WIDTH - abs(_COLUMNS - 31.5)) / 5 + 0.5, 0, 1).astype(np.float32)
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def to_network_size(crop: Pixels) -> Pixels:
    return np.asarray(cv2.resize(crop, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


def at_another_site(
    crop: Pixels, other: Pixels, strength: float, rng: np.random.Generator
) -> Pixels:
    """`crop` through another camera; `other` lends a background and an occluder."""
    image: np.ndarray = crop
    if rng.random() < 0.3 * strength:
        scenery = np.roll(other, WIDTH // 2, axis=1)
        image = cv2.blendLinear(crop, cv2.GaussianBlur(scenery, (0, 0), 1), _BODY, 1 - _BODY)
    image = _reframe(image, strength, rng)
    if rng.random() < 0.25:
        height, width = rng.integers(12, 48), rng.integers(12, 48)
        top, left = rng.integers(HEIGHT - height), rng.integers(WIDTH - width)
        image[top : top + height, left : left + width] = other[-height:, :width]
    return _relight(_refocus(image, strength, rng), strength, rng)


def no_person(crop: Pixels, scenes: Sequence[Pixels], rng: np.random.Generator) -> Pixels:
    """Scenery, a small piece of a person, or a synthetic pattern."""
    kind = rng.random()
    if kind < 0.55 and scenes:
        image = scenes[int(rng.integers(len(scenes)))]
    elif kind < 0.85:
        height, width = rng.integers(16, 52), rng.integers(10, WIDTH)
        top, left = rng.integers(HEIGHT - height), rng.integers(WIDTH - width)
        image = to_network_size(crop[top : top + height, left : left + width])
    else:
        cells = (int(2 ** rng.uniform(0, 7)), int(2 ** rng.uniform(0, 6)), 3)
        pattern = rng.normal(rng.uniform(0, 255, 3), rng.uniform(0, 80), cells)
        image = to_network_size(pattern.clip(0, 255).astype(np.uint8))
    return _relight(_reframe(image, 1, rng), 1, rng)


def _reframe(image: np.ndarray, strength: float, rng: np.random.Generator) -> Pixels:
    """Loose and tight boxes, narrow crops, and cameras that look down steeply."""
    zoom = np.exp(rng.uniform(-0.16, 0.08) * strength)
    scale = zoom * np.array([np.exp(rng.uniform(-0.12, 0.3) * strength), 1])
    corners = _CORNERS * scale + rng.uniform(-1, 1, 2) * (0.12, 0.05)
    corners[:, 0] *= 1 - _CORNERS[:, 1] * rng.uniform(-0.04, 0.14) * strength
    corners[:, 0] += _CORNERS[:, 1] * rng.normal(0, 0.05)
    corners[:, 0] *= rng.choice((-1, 1))
    warp = cv2.getPerspectiveTransform((_CORNERS + 1) * _HALF, ((corners + 1) * _HALF).astype("f"))
    warped = cv2.warpPerspective(image, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def _refocus(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    draw = rng.random() / max(strength, 1e-6)
    if draw > 0.4:
        return image
    blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.4))
    sharpening = -1 if draw < 0.15 else rng.uniform(0.5, 2)
    return np.asarray(cv2.addWeighted(image, 1 + sharpening, blurred, -sharpening, 0), np.uint8)


def _relight(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    strength *= rng.random() ** 0.5
    saturation = np.exp(rng.normal(0, 0.3 * strength))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    gain = np.exp(rng.normal(0.05, 0.28) * strength + rng.normal(0, 0.06 * strength, 3))
    gamma = np.exp(rng.normal(0, 0.25 * strength))
    haze = rng.normal(0, 0.05 * strength)
    curve = ((_LEVELS**gamma * gain * (1 - haze) + haze) * 255).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(cv2.transform(image, mixing), curve[None]), np.uint8)
