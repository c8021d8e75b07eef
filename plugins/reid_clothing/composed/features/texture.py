"""Filters and patterns on the grey image."""

import functools
from collections.abc import Iterable

import cv2
import numpy as np

from reid_plugins import Floats, Integers, unit_rows

from ..interfaces import HEIGHT, WIDTH, Feature, Person, histograms, joined

_LOG = (np.log(np.arange(256) + 14) * 1000).astype(np.int16)
_RESPONSE_EDGES = 0.6 * 1.38 ** np.arange(15)
_SCHMID = (
    (2, 1),
    (4, 1),
    (4, 2),
    (6, 1),
    (6, 2),
    (6, 3),
    (8, 1),
    (8, 2),
    (8, 3),
    (10, 1),
    (10, 2),
    (10, 3),
    (10, 4),
)


def _filtered(person: Person, kernels: Iterable[np.ndarray]) -> list[Floats]:
    """The size of each response. A kernel is made blind to even grey, and of unit mass."""
    balanced = ((each - each.mean()) / abs(each - each.mean()).sum() for each in kernels)
    grey = person.grey.astype(np.float32)
    return [np.asarray(abs(cv2.filter2D(grey, -1, each)), np.float32) for each in balanced]


def _spread_of(responses: list[Floats], parts: Floats) -> Floats:
    return joined([histograms(np.digitize(each, _RESPONSE_EDGES), parts, 16) for each in responses])


def _energies(responses: list[Floats], parts: Floats) -> Floats:
    """The mean and the deviation of each response, in each part."""
    shares, values = parts.reshape(len(parts), -1), np.reshape(responses, (len(responses), -1)).T
    shares = shares / shares.sum(axis=1, keepdims=True).clip(1e-9)
    means = shares @ values
    deviations = np.sqrt((shares @ values**2 - means**2).clip(0))
    return unit_rows(np.log1p(np.hstack([means, deviations])))


def _gabor(wavelength: float, direction: float) -> np.ndarray:
    size = 2 * round(1.2 * wavelength) + 1
    return cv2.getGaborKernel((size, size), 0.45 * wavelength, direction, wavelength, 0.6, 0)


class Gabor(Feature):
    """Upright, then level stripes, at four wavelengths each."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        kernels = (_gabor(length, turn) for turn in (0, np.pi / 2) for length in (3, 4, 6, 9))
        return _spread_of(_filtered(person, kernels), parts)


@functools.cache
def _schmid() -> list[np.ndarray]:
    radii = np.hypot(*np.mgrid[-10:11, -10:11]) * 2
    return [np.cos(np.pi * tau * radii / s) * np.exp(-(radii**2) / 2 / s**2) for s, tau in _SCHMID]


class Schmid(Feature):
    """Thirteen round filters, which no turn of the pattern changes."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        return _spread_of(_filtered(person, _schmid()), parts)


class HomogeneousTexture(Feature):
    """MPEG-7's: Gabor energies in six directions, at five scales each."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        kernels = (
            _gabor(length, turn * np.pi / 6) for turn in range(6) for length in (2.5, 4, 6, 9, 14)
        )
        return _energies(_filtered(person, kernels), parts)


class GaussianDerivatives(Feature):
    """First and second derivatives, steered to four directions, at two scales."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        y, x = np.mgrid[-6:7, -6:7]
        kernels = [
            shape * np.exp(-(x**2 + y**2) / 2 / scale**2)
            for turn in np.arange(4) * np.pi / 4
            for scale in (1, 2)
            for along in [(x * np.cos(turn) + y * np.sin(turn)) / scale]
            for shape in (along, along**2 - 1)
        ]
        return _energies(_filtered(person, kernels), parts)


class QuadratureMirror(Feature):
    """Upright, level and diagonal detail at three octaves, by Daubechies' four-tap pair."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        low = (np.array([1, 3, 3, 1]) + 3**0.5 * np.array([1, 1, -1, -1])) / 8
        high = low[::-1] * (1, -1, 1, -1)
        level: np.ndarray = person.grey.astype(np.float32)
        bands = []
        for _ in range(3):
            pairs = (high, low), (low, high), (high, high), (low, low)
            *details, level = (cv2.sepFilter2D(level, -1, *pair)[::2, ::2] for pair in pairs)
            bands += [
                np.asarray(cv2.resize(abs(each), (WIDTH, HEIGHT)), np.float32) for each in details
            ]
        return _energies(bands, parts)


class EdgeHistogram(Feature):
    """MPEG-7's: blocks with an upright, level, rising, falling or undirected edge, or none."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        grey, root = person.grey.astype(np.float32), 2**0.5
        a, b, c, d = grey[::2, ::2], grey[::2, 1::2], grey[1::2, ::2], grey[1::2, 1::2]
        edges = a - b + c - d, a + b - c - d, root * (a - d), root * (b - c), 2 * (a - b - c + d)
        kinds = np.argmax([*map(abs, edges), np.full_like(a, 11)], axis=0)
        return histograms(kinds, parts[:, ::2, ::2], 6)


def ternary_codes(grey: np.ndarray, reach: int, step: int) -> Integers:
    """Whether each of four neighbours is lighter, darker or level; `step` is in log thousandths."""
    centre = cv2.LUT(grey, _LOG)
    padded = cv2.copyMakeBorder(centre, *[reach] * 4, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    upper, lower, codes = centre + step, centre - step, np.zeros(centre.shape, np.uint8)
    for top, left in ((0, reach), (reach, 0), (2 * reach, reach), (reach, 2 * reach)):
        other = padded[top : top + len(grey), left : left + grey.shape[1]]
        codes = codes * 3 + (other > upper) + (other >= lower)
    return codes.astype(np.intp)


class Patterns(Feature):
    """Ternary patterns by ratio, which shading leaves alone, at two distances."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        return joined([histograms(ternary_codes(person.grey, r, 80), parts, 81) for r in (1, 2)])


def binary_codes(person: Person) -> Integers:
    """The ten uniform local binary patterns."""
    from skimage.feature import local_binary_pattern

    return np.asarray(local_binary_pattern(person.grey.copy(), 8, 1, "uniform"), np.intp)  # type: ignore[no-untyped-call]


class Lbp(Feature):
    def __call__(self, person: Person, parts: Floats) -> Floats:
        return histograms(binary_codes(person), parts, 10)
