"""What other clothes, cameras and boxes make of a figure."""

import torch
from torch import Tensor

from reid_plugins.training import DEVICE

from .augment import (
    between,
    degrade,
    feathered,
    occlude,
    per_picture,
    recolour,
    relight,
    signs,
    sometimes,
    window,
)
from .figures import CANVAS, Figures, cut_out
from .network import SIZE


def made_up(figures: Figures) -> Figures:
    """New people at no cost: some in other colours, and some with another's legs."""
    canvas = figures.pictures
    rows = torch.arange(CANVAS[0], device=DEVICE).view(1, 1, -1, 1)
    upper = ((per_picture(88, 108, canvas) - rows) / 2).sigmoid()
    below_head = feathered(figures.masks) * ((rows - 52) / 2).sigmoid()
    trousers = sometimes(0.5, recolour(canvas), canvas)
    clothes = torch.lerp(trousers, recolour(canvas), upper)
    canvas = sometimes(0.35, torch.lerp(canvas, clothes, below_head), canvas)
    canvas = sometimes(0.2, torch.lerp(canvas.roll(1, 0), canvas, upper), canvas)
    return figures._replace(pictures=canvas)


def two_views(figures: Figures, blended_share: float = 0) -> tuple[Tensor, Tensor]:
    """A clean crop of each figure, and one at times through a worse box, relit or partly hidden.

    `blended_share` of the figures are blended with another, alike in both.
    """
    # Stacked, so that both get the same blend, light and blur.
    both = torch.cat([cut_out(figures.pictures, each, SIZE) for each in _boxes(figures.sizes)], 2)
    blended = torch.lerp(both.roll(2, 0), both, per_picture(0.6, 1, both))
    both = sometimes(blended_share, blended, both)
    both = sometimes(0.6, relight(both), both)
    clean, spoilt = degrade(both, (1, 1, 1, 0.75, 0.5), noise=4).chunk(2, 2)
    spoilt = sometimes(0.25, relight(spoilt, 0.6), spoilt)
    return clean, sometimes(0.15, occlude(spoilt, spoilt.roll(3, 0), 0.45), spoilt)


def _boxes(sizes: Tensor) -> tuple[Tensor, Tensor]:
    count = len(sizes)
    half_width = sizes[:, 0] * between(0.9, 1.05, count) / 2 * signs(count)
    half_height = sizes[:, 1] * between(0.94, 1.02, count) / 2
    x, y, angle = (
        between(-2, 2, count),
        between(-2, 2, count),
        between(-0.04, 0.04, count),
    )
    is_off = between(0, 1, count) < 0.35
    worse = window(
        half_width * (1 + is_off * between(-0.2, 0.15, count)),
        half_height * (1 + is_off * between(-0.15, 0.06, count)),
        x + is_off * between(-6, 6, count),
        y + is_off * between(-8, 6, count),
        angle,
        CANVAS,
    )
    return window(half_width, half_height, x, y, angle, CANVAS), worse
