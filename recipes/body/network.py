"""A trunk, and a decoder that climbs from its coarsest map to its finest."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from reid_plugins.training import DEVICE, mixed_precision

from ..layers import TRUNK_CHANNELS, doubled, pointwise, separable, trunk

SIZE, JOINTS = (128, 96), 17
_WIDTHS = {32: 128, 16: 96, 8: 64, 4: 40, 2: 16}
"""By stride."""
_KERNELS = {32: (5, 5), 16: (5, 5), 8: (5, 5), 4: (5, 3), 2: (3,)}
_HEAT_STRIDE = 4


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.sides = nn.ModuleList(pointwise(TRUNK_CHANNELS[s], w) for s, w in _WIDTHS.items())
        self.narrowings = nn.ModuleList(pointwise(*pair) for pair in pairwise(_WIDTHS.values()))
        self.blocks = nn.ModuleList(
            nn.Sequential(*(separable(width, kernel) for kernel in _KERNELS[stride]))
            for stride, width in _WIDTHS.items()
        )
        # Tells the middle of the window from its edge. Flat, so that it does not decay.
        self.place = nn.Parameter(torch.zeros(_WIDTHS[16] * _cells_at(16)[0] * _cells_at(16)[1]))
        self.mask = nn.Conv2d(_WIDTHS[2], 1, 3, padding=1)
        self.heat = nn.Conv2d(_WIDTHS[_HEAT_STRIDE], JOINTS, 1)
        self.in_view = nn.Conv2d(_WIDTHS[32], JOINTS, _cells_at(32))

    def forward(self, taps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits: of the mask, of each joint's heat map, and of each joint being in view."""
        maps: dict[int, Tensor] = {}
        with mixed_precision(self.training):
            for level, (stride, tap) in enumerate(zip(_WIDTHS, taps, strict=True)):
                x = self.sides[level](tap)
                if stride == 16:
                    x = x + self.place.view(-1, *_cells_at(16)).to(x.dtype)
                if level:
                    x = x + doubled(self.narrowings[level - 1](maps[2 * stride]))
                maps[stride] = self.blocks[level](x.relu())
            mask, heat = self.mask(maps[2]), self.heat(maps[_HEAT_STRIDE])
            in_view = self.in_view(maps[32])
        return (
            doubled(mask.float(), "bilinear"),
            heat.float().flatten(2),
            in_view.float().flatten(1),
        )


class Network(nn.Module):
    def __init__(self, intel: Path) -> None:
        super().__init__()
        self.trunk, self.decoder = trunk(intel, _WIDTHS), Decoder()
        self.to(DEVICE)

    def logits(self, windows: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.decoder(self.trunk(windows)))

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Masks from 0 to 1, and for each joint x, y and the chance that it is in view."""
        mask, heat, in_view = self.logits(windows)
        return mask.sigmoid(), torch.cat([peaks(heat), in_view.sigmoid()[..., None]], 2)


def cell_centres() -> Tensor:
    """Of the heat maps: x and y in the window's pixels."""
    rows, columns = (torch.arange(_HEAT_STRIDE / 2, side, _HEAT_STRIDE) for side in SIZE)
    return torch.cartesian_prod(rows, columns).flip(1).to(DEVICE)


def peaks(heat: Tensor) -> Tensor:
    """By soft argmax."""
    return heat.softmax(2) @ cell_centres()


def _cells_at(stride: int) -> tuple[int, int]:
    return SIZE[0] // stride, SIZE[1] // stride
