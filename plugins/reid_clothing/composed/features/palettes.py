"""A part as its few main colours."""

import cv2
import numpy as np
from pydantic import Field

from reid_plugins import Floats

from ..interfaces import COLUMNS, ROWS, Feature, Person, histograms
from .colour import joint_codes

CULTURE_COLOURS = {
    "black": (20, 20, 20),
    "white": (235, 235, 235),
    "red": (190, 35, 40),
    "yellow": (225, 210, 60),
    "green": (60, 135, 65),
    "blue": (50, 80, 160),
    "brown": (115, 80, 50),
    "purple": (115, 55, 140),
    "pink": (235, 150, 180),
    "orange": (235, 130, 40),
    "grey": (125, 125, 125),
}


def dominant_colours(pixels: Floats, count: int) -> tuple[Floats, np.ndarray]:
    """By k-means, started from slices of lightness so that it is repeatable; also each pixel's."""
    padded = np.resize(pixels, (max(count, len(pixels)), 3)).astype(np.float32)
    start = (padded[:, 0].argsort(kind="stable").argsort() * count // len(padded)).astype(np.int32)
    until = cv2.TERM_CRITERIA_MAX_ITER, 8, 0.0
    _, labels, centres = cv2.kmeans(
        padded, count, start[:, None], until, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )
    return np.asarray(centres, np.float32), labels.ravel()[: len(pixels)]


def _bag(labels: np.ndarray, colours: Floats, part: Floats, own: np.ndarray, slots: int) -> Floats:
    """The largest groups of a part's pixels, each with its share, centre and mean colour."""
    weights = part[own]
    columns = np.ones(len(weights)), COLUMNS[own], ROWS[own], *(colours[own].T / 64)
    sums = np.column_stack([np.bincount(labels, weights * each, slots) for each in columns])
    sums = sums[np.argsort(-sums[:, 0], kind="stable")[:slots]]
    return np.hstack(
        [sums[:, :1] / max(sums[:, 0].sum(), 1e-9), sums[:, 1:] / sums[:, :1].clip(1e-9)]
    )


class DominantColours(Feature):
    """MPEG-7's."""

    count: int = Field(5, ge=1, le=16)
    is_bag = True

    def __call__(self, person: Person, parts: Floats) -> Floats:
        colours, bags = person.colours("lab").astype(np.float32), []
        for part in parts:
            own = (part > 0.1 * part.max()) & ((ROWS + COLUMNS) % 2 == 0)
            bags.append(
                _bag(dominant_colours(colours[own], self.count)[1], colours, part, own, self.count)
            )
        return np.array(bags)


class MajorColours(Feature):
    """The major colour spectrum: the commonest of 512 colours."""

    count: int = Field(12, ge=1, le=64)
    is_bag = True

    def __call__(self, person: Person, parts: Floats) -> Floats:
        codes, colours = joint_codes(person.image, (8, 8, 8)), person.image.astype(np.float32)
        return np.array([_bag(codes[p > 0], colours, p, p > 0, self.count) for p in parts])


class CultureColours(Feature):
    """The shares of the eleven colours that most languages name."""

    def __call__(self, person: Person, parts: Floats) -> Floats:
        swatches = np.array([list(CULTURE_COLOURS.values())], np.uint8)
        # Lightness counts less, since shade changes it.
        named = cv2.cvtColor(swatches, cv2.COLOR_RGB2Lab)[0] * (0.4, 1, 1)
        nearness = 2 * (person.colours("lab") * (0.4, 1, 1)) @ named.T - (named**2).sum(axis=1)
        return histograms(nearness.argmax(axis=2), parts, len(named))
