"""Histograms of colour, with and without where it is."""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from reid_plugins import Floats, Integers, unit_rows

from ..interfaces import COLUMNS, ROWS, WIDTH, Feature, Person, histograms, joined

Space = Literal["rgb", "hsv", "ycbcr", "lab"]
Bins = Annotated[int, Field(ge=1, le=32)]


def joint_codes(colours: np.ndarray, bins: tuple[int, int, int]) -> Integers:
    levels = colours.astype(np.intp) * bins >> 8
    return np.asarray(levels @ (bins[1] * bins[2], bins[2], 1))


def _from_the_centre(part: Floats) -> np.ndarray:
    """Each pixel as a complex number, in deviations of the part."""
    places, shares = COLUMNS + 1j * ROWS, part / max(part.sum(), 1e-9)
    offsets = places - (shares * places).sum()
    return np.asarray(offsets / max(np.sqrt((shares * abs(offsets) ** 2).sum()), 1))


def _sectors(offsets: np.ndarray, count: int) -> Integers:
    return np.asarray((np.angle(offsets) / 2 / np.pi * count + 0.5) % count, np.intp) % count


class Histogram(Feature):
    space: Space = "hsv"
    bins: tuple[Bins, Bins, Bins] = (16, 16, 16)
    joint: bool = False
    axis: bool = False
    """Whether pixels count less the farther they are from the part's vertical axis."""
    smoothing: float = Field(0, ge=0, le=3)
    """Of a joint histogram, in bins, so that a small change of colour is a small change."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        colours = person.colours(self.space)
        if self.axis:
            own = parts * person.mask
            axes = (own * COLUMNS).sum(axis=(1, 2)) / own.sum(axis=(1, 2)).clip(1e-9)
            parts = parts * np.exp(-0.5 * ((COLUMNS - axes[:, None, None]) / (WIDTH / 5)) ** 2)
        if self.joint:
            from scipy.ndimage import gaussian_filter

            shares = (
                histograms(joint_codes(colours, self.bins), parts, int(np.prod(self.bins))) ** 2
            )
            ends = ["nearest", "wrap" if self.space == "hsv" else "nearest", "nearest", "nearest"]
            shares = gaussian_filter(
                shares.reshape(-1, *self.bins), (0, *[self.smoothing] * 3), mode=ends
            )
            return unit_rows(np.sqrt(shares).reshape(len(parts), -1))
        levels = colours.astype(np.intp) * self.bins >> 8
        return joined([histograms(levels[..., c], parts, n) for c, n in enumerate(self.bins)])


class ColourPosition(Feature):
    """Colour, joint with the height in the crop."""

    heights: Bins = 8

    def __call__(self, person: Person, parts: Floats) -> Floats:
        bands = (ROWS * self.heights // len(ROWS)).astype(np.intp)
        return histograms(
            bands * 64 + joint_codes(person.image, (4, 4, 4)), parts, 64 * self.heights
        )


class Radial(Feature):
    """Colour, joint with the distance and the direction from the part's centre."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        codes, rows = joint_codes(person.image, (4, 4, 4)), []
        for part in parts:
            offsets = _from_the_centre(part)
            cells = 4 * (abs(offsets) > 0.9) + _sectors(offsets, 4)
            rows.append(histograms(64 * cells + codes, part[None], 8 * 64))
        return np.concatenate(rows)


class ColourContext(Feature):
    """For each colour word, how its pixels lie around the part's centre, in log-polar cells."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        words, rows = joint_codes(person.colours("hsv"), (6, 2, 3)), []
        for part in parts:
            offsets = _from_the_centre(part)
            cells = 6 * np.digitize(abs(offsets), (0.6, 1.2)) + _sectors(offsets, 6)
            layout = histograms(18 * words + cells, part[None], 36 * 18).reshape(36, 18)
            # Halfway to each word counting alike, so that a small bright patch still tells.
            rows.append(
                (layout / (np.linalg.norm(layout, axis=1, keepdims=True) + 0.05) ** 0.5).ravel()
            )
        return unit_rows(np.array(rows))


class ColourStructure(Feature):
    """MPEG-7's: the share of 8 × 8 windows in which each colour occurs at all."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        present = np.eye(72, dtype=np.uint8)[joint_codes(person.colours("hsv"), (8, 3, 3))]
        windows = cv2.dilate(present, np.ones((8, 8), np.uint8)).reshape(-1, 72)
        return unit_rows(np.sqrt(parts.reshape(len(parts), -1) @ windows))


def _soft_levels(bins: int) -> Floats:
    """Each level's share of each bin, so that a small change of colour is a small change."""
    gaps = (np.arange(_LEVELS)[:, None] + 0.5) * bins / _LEVELS - np.arange(bins) - 0.5
    shares = np.exp(-2 * gaps**2)
    return np.asarray(
        np.where(shares > 1e-4, shares, 0) / shares.sum(axis=1, keepdims=True), np.float32
    )


_LEVELS = 48
_CHROMA = np.einsum("ai,bj->abij", *[_soft_levels(7)] * 2).reshape(_LEVELS**2, -1)
_LIGHTNESS = _soft_levels(6)


class ColourRatios(Feature):
    """A soft histogram of log colour ratios, which shading leaves alone, joint with lightness."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        halved = cv2.resize(person.image, None, None, 0.5, 0.5, cv2.INTER_AREA)
        pixels = halved.reshape(-1, 3).T.astype(np.float32, "C") + 4
        red, green, blue = np.log(pixels + 20)
        scales = (
            0.5 + 0.5 * np.tanh(3 * (red - green)),
            0.5 + 0.5 * np.tanh(3 * (blue - (red + green) / 2)),
            (pixels.prod(axis=0) / 255**3) ** (0.8 / 3),
        )
        first, second, light = (
            np.minimum(s * _LEVELS, _LEVELS - 1).astype(np.intp) for s in scales
        )
        weights = np.minimum(parts[:, ::2, ::2], parts[:, 1::2, 1::2]).reshape(len(parts), 1, -1)
        shades = (weights * _LIGHTNESS.T[:, light]).reshape(-1, len(light))
        return unit_rows(
            np.sqrt(shades @ _CHROMA[first * _LEVELS + second]).reshape(len(parts), -1)
        )
