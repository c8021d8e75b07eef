"""Colour and texture over body stripes. Nothing in it is trained."""

from collections.abc import Sequence

import cv2
import numpy as np

from reid_plugins import Floats, Image, Mask, unit_rows

_HEIGHT, _WIDTH, _BANDS, _STRIPES = 96, 40, 12, 8
_LEVELS, _CHROMA_BINS, _LIGHTNESS_BINS, _PATTERNS = 48, 7, 6, 81
_ROWS, _COLUMNS = np.mgrid[:_HEIGHT, :_WIDTH]

# Where a standing person usually is in a crop: a narrow head, a broad trunk.
_SPREAD = np.interp(_ROWS, [0, 12, 20, 52, 95], [4, 4.5, 8, 8, 6.5])
_BODY = np.exp(-0.5 * ((_COLUMNS - (_WIDTH - 1) / 2) / _SPREAD) ** 2).astype(np.float32)
_BAND_OFFSET = (_ROWS * _BANDS // _HEIGHT * _PATTERNS).astype(np.int16)
_LOG = (np.log(np.arange(256) + 14) * 1000).astype(np.int16)
_LOG_STEP = 80


def _soft_bins(positions: Floats, centres: Floats, width: float) -> Floats:
    return np.exp(-0.5 * ((positions[:, None] - centres) / width) ** 2).astype(np.float32)


def _soft_levels(bins: int) -> Floats:
    """Each level's share of each bin, so that a small change of colour is a small change."""
    shares = _soft_bins((np.arange(_LEVELS) + 0.5) * bins / _LEVELS, np.arange(bins) + 0.5, 0.5)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


_CHROMA = np.einsum("ai,bj->abij", *[_soft_levels(_CHROMA_BINS)] * 2).reshape(_LEVELS**2, -1)
_LIGHTNESS = _soft_levels(_LIGHTNESS_BINS)
# Stripes overlap, since boxes are never drawn at quite the same height.
_STRIPE_OF_BAND = _soft_bins(np.linspace(1.55, 10.75, _STRIPES), np.arange(_BANDS) + 0.5, 0.5)


def describe_crops(crops: Sequence[Image], masks: Sequence[Mask | None]) -> Floats:
    """One unit vector for each crop."""
    images = np.stack([_resized(crop, _WIDTH, _HEIGHT) for crop in crops])
    weights = np.stack([_weights(mask) for mask in masks])
    parts = [_colours(images, weights, masks), *_textures(images, weights)]
    stripes = [unit_rows((_STRIPE_OF_BAND @ part) ** 0.5).reshape(len(crops), -1) for part in parts]
    return unit_rows(np.hstack([stripes[0], 0.9 * stripes[1], 0.9 * stripes[2]]))


def _resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks_much = image.shape[0] > 2 * height
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR
    )


def _weights(mask: Mask | None) -> Floats:
    if mask is None or not mask.any():
        return np.asarray(_BODY)
    return np.asarray(_resized(mask.astype(np.float32), _WIDTH, _HEIGHT) ** 4 * np.sqrt(_BODY))


def _halved(images: np.ndarray) -> np.ndarray:
    """Every image at half size, as one tall image."""
    tall = images.reshape(-1, *images.shape[2:])
    return cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _colours(images: Image, weights: Floats, masks: Sequence[Mask | None]) -> Floats:
    """Histograms of log colour ratios, which shading leaves alone, joint with lightness."""
    count = len(images)
    pixels = _halved(images).reshape(count, -1, 3).transpose(2, 0, 1).astype(np.float32, "C") + 4
    weights = _halved(weights).reshape(count, -1)
    # Part of the way to grey-world: all the way would turn a red coat grey. With a mask, the
    # background must not matter, and the person alone says less about the light.
    masked = np.array([mask is not None and mask.any() for mask in masks])[:, None]
    counted = np.where(masked, weights, np.float32(1))
    light = (pixels * counted).sum(axis=2, keepdims=True) / counted.sum(axis=1, keepdims=True).clip(
        1e-6
    ) + 1e-3
    level = light.mean(axis=0)
    pixels *= (level / light) ** np.where(masked, 0.2, 0.3).astype("f") * (110 / level) ** np.where(
        masked, 0.5, 0.9
    ).astype("f")
    red, green, blue = np.log(pixels + 20)
    scales = (
        0.5 + 0.5 * np.tanh(3 * (red - green)),
        0.5 + 0.5 * np.tanh(3 * (blue - (red + green) / 2)),
        (pixels.prod(axis=0) / 255**3) ** (0.8 / 3),
    )
    first, second, lightness = ((s * _LEVELS).clip(0, _LEVELS - 1).astype(np.intp) for s in scales)
    chroma = _CHROMA.take(first * _LEVELS + second, axis=0).reshape(
        count, _BANDS, -1, _CHROMA_BINS**2
    )
    shades = (_LIGHTNESS.take(lightness, axis=0) * weights[..., None]).reshape(
        count, _BANDS, -1, _LIGHTNESS_BINS
    )
    return np.asarray((shades.swapaxes(2, 3) @ chroma).reshape(count, _BANDS, -1))


def _textures(images: Image, weights: Floats) -> list[Floats]:
    """Whether each of four neighbours is lighter, darker or level, by ratio, at two distances."""
    count = len(images)
    grey = cv2.cvtColor(images.reshape(-1, _WIDTH, 3), cv2.COLOR_RGB2GRAY)
    centre = cv2.LUT(grey, _LOG).reshape(count, _HEIGHT, _WIDTH)
    padded = np.pad(centre, ((0, 0), (2, 2), (2, 2)), mode="edge")
    upper, lower = centre + _LOG_STEP, centre - _LOG_STEP
    offsets = _BAND_OFFSET + (np.arange(count) * _BANDS * _PATTERNS)[:, None, None]
    histograms = []
    for reach in (1, 2):
        pattern = np.zeros(centre.shape, np.uint8)
        for down, right in ((-reach, 0), (0, -reach), (reach, 0), (0, reach)):
            other = padded[:, 2 + down : 2 + down + _HEIGHT, 2 + right : 2 + right + _WIDTH]
            pattern = pattern * 3 + (other > upper) + (other >= lower)
        totals = np.bincount(
            (offsets + pattern).ravel(), weights.ravel(), count * _BANDS * _PATTERNS
        )
        histograms.append(totals.astype(np.float32).reshape(count, _BANDS, _PATTERNS))
    return histograms
