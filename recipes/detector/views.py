"""Mosaics of scenes, with groups of people pasted in."""

from itertools import product

import cv2
import torch
from torch import Tensor

from reid_clothing.training.augment import (
    between,
    degrade,
    feathered,
    greyscale,
    recolour,
    relight,
    signs,
    sometimes,
    warp,
    window,
)
from reid_clothing.training.figures import CANVAS, GREY
from reid_plugins.training import DEVICE

from ..people import People, draw
from ..scenes import PERSON, UNSURE, Scenes
from .boxes import area, intersection

SIDE = 320
_MOST_PASTED, _MOST_BOXES = 5, 40
_LEAST_MASK_AREA = 1800
_LEAST_WIDTH, _LEAST_HEIGHT, _LEAST_SHARE_SHOWN = 4, 13, 0.3


class Views:
    def __init__(self, scenes: Scenes, people: People) -> None:
        self._scenes, self._people = scenes, people
        masks = people.masks[:, 0].cpu().numpy()
        areas = torch.tensor([cv2.countNonZero(mask) for mask in masks], device=DEVICE)
        self._can_be_pasted = people.is_upright & (areas > _LEAST_MASK_AREA)
        self._outlines = torch.tensor([cv2.boundingRect(mask) for mask in masks], device=DEVICE)
        self._outlines[:, 2:] += self._outlines[:, :2] - 1

    def __call__(self, count: int) -> tuple[Tensor, Tensor]:
        """Pictures, and their boxes as `Scenes` has them."""
        pictures, boxes = self._with_a_group(*self._mosaics(count))
        width, height = (boxes[..., 2:4] - boxes[..., :2]).unbind(2)
        boxes = _doubted(boxes, (height < _LEAST_HEIGHT) | (width < _LEAST_WIDTH))
        # People first, then unsure boxes, then the rows that only fill the table.
        order = (boxes[..., 4].abs() + 0.1 * boxes[..., 4]).topk(_MOST_BOXES, 1).indices
        boxes = boxes.gather(1, order[..., None].expand(-1, -1, 5))
        pictures[::2] = pictures[::2].flip(3)
        boxes[::2, :, 0:3:2] = SIDE - boxes[::2, :, 0:3:2].flip(2)
        pictures = sometimes(0.15, recolour(pictures), pictures)
        pictures = sometimes(0.75, relight(pictures, 1.3), pictures)
        pictures = sometimes(0.08, greyscale(pictures), pictures)
        return degrade(pictures, (1, 1, 1, 0.6), noise=6), boxes

    def _mosaics(self, count: int) -> tuple[Tensor, Tensor]:
        """Four scenes that meet at a point, or one alone where that point is the far corner."""
        is_split = between(0, 1, count, 1) < 0.6
        cross = torch.where(is_split, between(0.25, 0.75, count, 2) * SIDE, SIDE)
        tiles = []
        for corner in product((False, True), repeat=2):
            is_far = torch.tensor(corner, device=DEVICE)
            tiles.append(self._tiles(cross * is_far, torch.where(is_far, SIDE, cross)))
        pictures, boxes = zip(*tiles, strict=True)
        return torch.stack(pictures).sum(0) + GREY, torch.cat(boxes, 1)

    def _tiles(self, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        """A scene, less GREY, between the corners `start` and `end`, and 0 elsewhere."""
        count, rows = len(start), draw(self._scenes.weights, len(start))
        sizes, boxes = self._scenes.sizes[rows], self._scenes.boxes[rows]
        fitting = (end - start).amax(1, keepdim=True).clamp(min=100) / sizes.amax(1, keepdim=True)
        zoom = fitting * between(-0.3, 0.65, count, 1).exp() * between(0.9, 1.1, count, 2)
        origin = start + (end - start - sizes * zoom) * between(0, 1, count, 2)
        pixels = torch.arange(SIDE, device=DEVICE)
        across, down = ((pixels >= start[..., None]) & (pixels < end[..., None])).unbind(1)
        pictures = _placed(self._scenes.pictures[rows].float() - GREY, zoom, origin)
        whole = boxes[..., :4] * zoom.repeat(1, 2)[:, None] + origin.repeat(1, 2)[:, None]
        cut = intersection(whole, torch.cat([start, end], 1)[:, None])
        share = area(cut) / (area(whole) + 1e-6)
        boxes = torch.cat([cut, boxes[..., 4:] * (share[..., None] > 0)], 2)
        is_tile = down[:, None, :, None] & across[:, None, None, :]
        return pictures * is_tile, _doubted(boxes, share <= _LEAST_SHARE_SHOWN)

    def _with_a_group(self, pictures: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """In about half of the pictures. Each stands beside the one before, and a little nearer."""
        count = len(pictures)
        members = between(-6, _MOST_PASTED, count)
        zoom, spot = between(-1.5, 0.45, count, 1).exp(), between(0.15, 0.85, count, 2) * SIDE
        middle = torch.tensor(CANVAS[::-1], device=DEVICE) / 2
        for turn in range(_MOST_PASTED):
            rows, is_used = draw(self._can_be_pasted, count), members > turn
            step = [between(12, 70, count) * signs(count), between(-6, 14, count)]
            spot = spot + zoom * torch.stack(step, 1)
            zoom = zoom * between(0.95, 1.2, count, 1)
            origin, (canvas, masks, _) = spot - zoom * middle, self._people.figures(rows)
            cutouts = torch.cat([relight(canvas, 0.5), feathered(masks)], 1)
            cutouts = _placed(cutouts, zoom.repeat(1, 2), origin)
            cover = cutouts[:, 3:] * is_used.view(-1, 1, 1, 1)
            pictures = torch.lerp(pictures, cutouts[:, :3], cover)
            whole = (self._outlines[rows] * zoom + origin.repeat(1, 2))[:, None]
            is_hidden = area(intersection(boxes, whole)) > 0.8 * area(boxes)
            own = torch.cat([whole.clamp(0, SIDE), PERSON * is_used.view(-1, 1, 1)], 2)
            own = _doubted(own, area(own) <= _LEAST_SHARE_SHOWN * area(whole))
            boxes = torch.cat([_doubted(boxes, is_hidden & is_used[:, None]), own], 1)
        return pictures, boxes


def _doubted(boxes: Tensor, is_doubtful: Tensor) -> Tensor:
    kinds = torch.where(is_doubtful, UNSURE * boxes[..., 4].abs(), boxes[..., 4])
    return torch.cat([boxes[..., :4], kinds[..., None]], 2)


def _placed(pictures: Tensor, zoom: Tensor, origin: Tensor) -> Tensor:
    """With their top left corners at `origin`. `zoom` is across and down."""
    height, width = pictures.shape[2:]
    half_width, half_height = (SIDE / 2 / zoom).T
    x, y = ((SIDE / 2 - origin) / zoom).T
    windows = window(
        half_width, half_height, x - width / 2, y - height / 2, torch.zeros_like(x), (height, width)
    )
    would_alias = zoom[:, 1].view(-1, 1, 1, 1) < 0.55
    soft = torch.where(would_alias, feathered(pictures), pictures)
    return warp(soft, windows, (SIDE, SIDE))
