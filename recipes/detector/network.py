"""A trunk, a feature pyramid that runs down and up again, and a head for each of its levels."""

from pathlib import Path

import torch
from torch import Tensor, nn

from reid_plugins.training import DEVICE, mixed_precision

from ..layers import TRUNK_CHANNELS, doubled, pointwise, separable, trunk

_STRIDES, _WIDTH = (8, 16, 32), 80
_LARGEST_LOG_REACH = 4.5


class Pyramid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.sides = nn.ModuleList(pointwise(TRUNK_CHANNELS[each], _WIDTH) for each in _STRIDES)
        self.blocks = nn.ModuleList(separable(_WIDTH) for _ in _STRIDES)
        self.halvings = nn.ModuleList(separable(_WIDTH, 3, stride=2) for _ in _STRIDES[1:])
        self.heads = nn.ModuleList(_head() for _ in _STRIDES)

    def forward(self, taps: list[Tensor]) -> list[Tensor]:
        """For each cell: the logs of its reach left, up, right and down in strides, and a logit."""
        with mixed_precision(self.training):
            maps = [side(tap) for side, tap in zip(self.sides, taps, strict=True)]
            maps[2] = self.blocks[2](maps[2])
            for level in (1, 0):
                maps[level] = self.blocks[level](maps[level] + doubled(maps[level + 1]))
            for level in (1, 2):
                maps[level] = maps[level] + self.halvings[level - 1](maps[level - 1])
            return [head(x).float() for head, x in zip(self.heads, maps, strict=True)]


class Network(nn.Module):
    def __init__(self, intel: Path) -> None:
        super().__init__()
        self.trunk, self.pyramid = trunk(intel, _STRIDES), Pyramid()
        self.to(DEVICE)

    def cells(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each cell's box as corners, its logit, and its centre."""
        centres, reaches, logits = [], [], []
        for stride, x in zip(_STRIDES, self.pyramid(self.trunk(pictures)), strict=True):
            sides = (torch.arange(side, device=DEVICE) for side in x.shape[2:])
            rows, columns = torch.meshgrid(*sides, indexing="ij")
            centres.append((torch.stack([columns, rows], 2).flatten(0, 1).float() + 0.5) * stride)
            reach = x[:, :4].clamp(max=_LARGEST_LOG_REACH).exp()
            reaches.append(reach.flatten(2).transpose(1, 2) * stride)
            logits.append(x[:, 4].flatten(1))
        centre, reach = torch.cat(centres), torch.cat(reaches, 1)
        corners = torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], 2)
        return corners, torch.cat(logits, 1), centre

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        corners, logits, _ = self.cells(pictures)
        return corners, logits.sigmoid()


def _head() -> nn.Sequential:
    """It starts with upright boxes that hold nobody."""
    last = nn.Conv2d(_WIDTH, 5, 1)
    nn.init.normal_(last.weight, std=0.01)
    last.bias = nn.Parameter(torch.tensor([0.3, 1.0, 0.3, 1.0, -5.0]))
    return nn.Sequential(separable(_WIDTH), separable(_WIDTH), last)
