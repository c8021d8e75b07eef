"""Augmentation of whole batches on the device. Pictures are n × 3 × height × width, 0 to 255."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from reid_plugins.training import DEVICE

Size = tuple[int, int]
"""Height and width."""


def between(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(*shape, device=DEVICE)


def per_picture(low: float, high: float, pictures: Tensor) -> Tensor:
    return between(low, high, len(pictures), 1, 1, 1)


def signs(count: int) -> Tensor:
    return torch.where(between(0, 1, count) < 0.5, -1.0, 1.0)


def sometimes(chance: float | Tensor, changed: Tensor, pictures: Tensor) -> Tensor:
    return torch.where(per_picture(0, 1, pictures) < chance, changed, pictures)


def window(
    half_width: Tensor, half_height: Tensor, x: Tensor, y: Tensor, angle: Tensor, source: Size
) -> Tensor:
    """For `warp`, in pixels from the centre of pictures of size `source`.

    A negative width mirrors the window.
    """
    cos, sin = angle.cos(), angle.sin()
    across = torch.stack([half_width * cos, -half_height * sin, x], 1) / (source[1] / 2)
    down = torch.stack([half_width * sin, half_height * cos, y], 1) / (source[0] / 2)
    return torch.stack([across, down], 1)


def warp(pictures: Tensor, windows: Tensor, size: Size, padding: str = "zeros") -> Tensor:
    grid = functional.affine_grid(windows, [len(pictures), 1, *size], align_corners=False)
    return functional.grid_sample(pictures, grid, padding_mode=padding, align_corners=False)


def resized(pictures: Tensor, size: Size) -> Tensor:
    return functional.interpolate(pictures.float(), size, mode="bilinear")


def feathered(masks: Tensor) -> Tensor:
    return functional.avg_pool2d(masks.float(), 3, 1, 1)


def greyscale(pictures: Tensor) -> Tensor:
    return pictures.mean(1, keepdim=True).expand_as(pictures)


def relight(pictures: Tensor, strength: float = 1) -> Tensor:
    """Another camera: saturation, white balance, exposure, gamma and haze."""
    grey = greyscale(pictures)
    x = grey + (pictures - grey) * (strength * per_picture(-0.5, 0.4, pictures)).exp()
    balance = between(-0.12, 0.12, len(x), 3, 1, 1)
    x = x * (strength * (balance + per_picture(-0.4, 0.3, x))).exp()
    x = (x / 255).clamp(0, 1) ** (strength * per_picture(-0.35, 0.35, x)).exp()
    haze = strength * per_picture(-0.2, 0.2, x).clamp(min=0)
    return torch.as_tensor(255 * (x * (1 - haze) + haze / 2))


def recolour(pictures: Tensor) -> Tensor:
    """Other clothes: the hue turned by any angle."""
    grey, angle = greyscale(pictures), per_picture(0, 2 * math.pi, pictures)
    colour = pictures - grey
    quarter_turn = (colour.roll(1, 1) - colour.roll(2, 1)) / math.sqrt(3)
    turned = colour * angle.cos() + quarter_turn * angle.sin()
    return (grey + turned * per_picture(0.8, 1.8, pictures)).clamp(0, 255)


def degrade(pictures: Tensor, zooms: Sequence[float], noise: float) -> Tensor:
    """Equal parts of the batch, each shrunk by one of `zooms`, given noise, and enlarged again."""
    parts = []
    for part, zoom in zip(pictures.tensor_split(len(zooms)), zooms, strict=True):
        if zoom != 1 and len(part):
            part = functional.interpolate(part, scale_factor=zoom, mode="bilinear", antialias=True)
        part = part + torch.randn_like(part) * per_picture(-noise, noise, part).clamp(min=0)
        parts.append(resized(part, (pictures.shape[2], pictures.shape[3])))
    return torch.cat(parts).clamp(0, 255)


def occlude(pictures: Tensor, others: Tensor, share: float) -> Tensor:
    """A rectangle of `others` in each picture, with sides of up to `share` of the picture's."""

    def span(size: int) -> Tensor:
        distance = (torch.linspace(0, 1, size, device=DEVICE) - per_picture(0, 1, pictures)).abs()
        return distance < per_picture(0.05, share / 2, pictures)

    return torch.where(span(pictures.shape[2]).mT & span(pictures.shape[3]), others, pictures)
