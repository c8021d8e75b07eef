"""Windows round people: crowded, relit, cut short at the waist or the sides, and blurred."""

from typing import NamedTuple

import torch
from torch import Tensor

from reid_clothing.training.augment import (
    between,
    degrade,
    greyscale,
    occlude,
    per_picture,
    recolour,
    relight,
    signs,
    sometimes,
    warp,
    window,
)
from reid_clothing.training.figures import CANVAS, GREY
from reid_plugins.training import DEVICE

from ..people import MaskKind, People
from .network import SIZE

_NO_LIMIT = 999.0
_MIRRORED_JOINTS = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]


class Views(NamedTuple):
    windows: Tensor
    masks: Tensor
    mask_weights: Tensor
    joints: Tensor
    in_view: Tensor


def views(people: People, rows: Tensor) -> Views:
    canvas, masks, sizes = people.figures(rows)
    count, (width, height), kinds = len(rows), sizes.T, people.mask_kinds[rows]
    canvas, masks = _with_neighbours(canvas, masks, kinds != MaskKind.NONE)
    kept = torch.where(between(0, 1, count) < 0.18, between(0.35, 0.9, count), 1.0) * height
    bottom = torch.where(kept < height, kept - height / 2, _NO_LIMIT)
    bare_crop = width / 2 * between(0.95, 1.3, count)
    shown = _within(bottom, torch.where(between(0, 1, count) < 0.3, bare_crop, _NO_LIMIT))
    half, side = (
        torch.maximum(kept, width * 4 / 3) / 2 * between(0.98, 1.35, count),
        signs(count),
    )
    windows = window(
        half * 0.75 * side * between(0.88, 1.12, count),
        half,
        between(-7, 7, count),
        (kept - height) / 2 + between(-6, 6, count),
        between(-0.2, 0.2, count) * between(0, 1, count),
        CANVAS,
    )
    seen = warp(torch.cat([_relit(canvas) - GREY, masks], 1) * shown, windows, SIZE)
    joints = people.joints[rows]
    joints = torch.where(side.view(-1, 1, 1) < 0, joints[:, _MIRRORED_JOINTS], joints)
    points, is_inside = _in_windows(joints[..., :2], windows)
    below_centre = joints[..., 1] - CANVAS[0] / 2
    is_shown = (below_centre < bottom[:, None]) & (below_centre.abs() < height[:, None] / 2 + 3)
    in_view = (joints[..., 2] > 0) & is_inside & is_shown
    return Views(_spoilt(seen[:, :3] + GREY), seen[:, 3:], kinds.float(), points, in_view.float())


def _with_neighbours(canvas: Tensor, masks: Tensor, has_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Some get another person beside them, behind or in front."""
    count = len(canvas)
    beside = window(
        between(0.85, 1.25, count) * CANVAS[1] / 2,
        between(0.85, 1.25, count) * CANVAS[0] / 2,
        between(22, 50, count) * signs(count),
        between(-20, 12, count),
        torch.zeros(count, device=DEVICE),
        CANVAS,
    )
    others = warp(torch.cat([canvas, masks], 1).roll(1, 0), beside, CANVAS)
    cover = others[:, 3:] * (per_picture(0, 1, canvas) < 0.3) * has_mask.view(-1, 1, 1, 1)
    cover = sometimes(0.6, cover * (1 - masks), cover)
    return torch.lerp(canvas, others[:, :3], cover), masks * (1 - cover)


def _relit(canvas: Tensor) -> Tensor:
    """What lies outside the photo stays grey, as it will be in use."""
    is_blank = (canvas - GREY).abs().amax(1, keepdim=True) < 3
    changed = sometimes(0.3, recolour(canvas), canvas)
    return torch.where(is_blank, canvas, sometimes(0.7, relight(changed, 1.3), changed))


def _within(bottom: Tensor, reach: Tensor) -> Tensor:
    """The canvas above `bottom` and within `reach` to either side, both from its centre."""
    rows, columns = (torch.arange(side, device=DEVICE) - side / 2 for side in CANVAS)
    return (rows[:, None] < bottom.view(-1, 1, 1, 1)) & (columns.abs() < reach.view(-1, 1, 1, 1))


def _in_windows(points: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
    """From the canvas's pixels to the window's, and whether each point is inside it."""
    canvas, size = torch.tensor([CANVAS[::-1], SIZE[::-1]], device=DEVICE)
    shifted = 2 * points / canvas - 1 - windows[:, None, :, 2]
    unit = shifted @ torch.linalg.inv(windows[..., :2]).mT
    return (unit + 1) * size / 2, (unit.abs() < 1).all(2)


def _spoilt(windows: Tensor) -> Tensor:
    windows = degrade(windows, (1, 1, 1, 0.7, 0.5, 0.38), noise=5)
    occluded = occlude(windows, windows.roll(2, 0), 0.25)
    return sometimes(0.15, occluded, sometimes(0.06, greyscale(windows), windows))
