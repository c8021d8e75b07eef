"""Parts that are cut where the clothes change."""

import numpy as np
from pydantic import PositiveFloat

from reid_plugins import Floats

from ..features.palettes import dominant_colours
from ..interfaces import COLUMNS, HEIGHT, WIDTH, BodyModel, Person
from .fixed import between


class ColourSplit(BodyModel):
    """Upper and lower body, parted where their dominant colours differ most."""

    def __call__(self, person: Person) -> Floats:
        colours = person.colours("lab").astype(np.float32)
        palette, _ = dominant_colours(colours[person.mask], 4)
        nearest = np.linalg.norm(colours[:, :, None] - palette, axis=3).argmin(axis=2)
        counts = (np.eye(4)[nearest] * person.mask[..., None]).sum(axis=1)
        top = HEIGHT // 6
        above = counts[top:].cumsum(axis=0)
        upper, lower = (
            each / each.sum(axis=1, keepdims=True).clip(1) for each in (above, above[-1] - above)
        )
        rows = np.arange(round(0.35 * HEIGHT), round(0.7 * HEIGHT))
        return between(top, rows[abs(upper - lower).sum(axis=1)[rows - top - 1].argmax()], HEIGHT)


def _mirrored(hsv: Floats, mask: Floats, axes: np.ndarray, reach: int) -> tuple[Floats, Floats]:
    """The chromatic bilateral and the spatial covering operator about these rows, 0 to 1."""
    steps = np.arange(reach)
    before, after = ((axes[:, None] + s).clip(0, len(hsv) - 1) for s in (-1 - steps, steps))
    gaps = abs(hsv[before] - hsv[after])
    gaps[..., 0] = np.minimum(gaps[..., 0], 1 - gaps[..., 0])
    both = mask[before] * mask[after]
    chromatic = ((gaps**2).sum(axis=3) * both).sum(axis=(1, 2)) / both.sum(axis=(1, 2)).clip(1)
    covering = abs((mask[before] - mask[after]).mean(axis=(1, 2)))
    return chromatic / max(chromatic.max(), 1e-9), covering


class Symmetry(BodyModel):
    """SDALF's torso and legs, between its axes of asymmetry, fading away from those of symmetry."""

    spread: PositiveFloat = 9.6

    def __call__(self, person: Person) -> Floats:
        hsv, mask = person.colours("hsv") / np.float32(255), person.mask.astype(np.float32)
        rows = np.arange(round(0.38 * HEIGHT), round(0.66 * HEIGHT))
        chromatic, covering = _mirrored(hsv, mask, rows, HEIGHT // 4)
        waist = rows[(1 - chromatic + covering).argmin()]
        rows = np.arange(HEIGHT // 10, HEIGHT // 4)
        neck = rows[_mirrored(hsv, mask, rows, HEIGHT // 10)[1].argmax()]
        parts, columns = between(neck, waist, HEIGHT), np.arange(WIDTH // 3, 2 * WIDTH // 3 + 1)
        for part, span in zip(parts, (slice(neck, waist), slice(waist, None)), strict=True):
            chromatic, covering = _mirrored(
                hsv[span].swapaxes(0, 1), mask[span].T, columns, WIDTH // 4
            )
            axis = columns[(0.2 * chromatic + covering).argmin()] - 0.5
            part *= np.exp(-0.5 * ((COLUMNS - axis) / self.spread) ** 2) * (0.2 + 0.8 * mask)
        return parts
