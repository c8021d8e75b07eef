"""Boxes as corners in a tensor's last axis. These broadcast, and carry gradients."""

import torch
from torch import Tensor


def area(boxes: Tensor) -> Tensor:
    sides = (boxes[..., 2:4] - boxes[..., :2]).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def intersection(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a[..., :2].maximum(b[..., :2]), a[..., 2:4].minimum(b[..., 2:4])], -1)


def iou(a: Tensor, b: Tensor) -> Tensor:
    return area(intersection(a, b)) / (_union_area(a, b) + 1e-6)


def generalised_iou(a: Tensor, b: Tensor) -> Tensor:
    hull = torch.cat([a[..., :2].minimum(b[..., :2]), a[..., 2:4].maximum(b[..., 2:4])], -1)
    return iou(a, b) + _union_area(a, b) / (area(hull) + 1e-6) - 1


def _union_area(a: Tensor, b: Tensor) -> Tensor:
    return area(a) + area(b) - area(intersection(a, b))
