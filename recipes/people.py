"""The pack of people, on the device."""

from enum import IntEnum
from pathlib import Path

import torch
from torch import Tensor

from reid_clothing.training.figures import Figures
from reid_plugins.training import DEVICE

from .packs import Pack, stacked


class Source(IntEnum):
    MARKET = 0
    CUHK = 1
    CCP = 2
    COCO = 3


class MaskKind(IntEnum):
    """The number is also the mask's weight in the loss."""

    NONE = 0
    MODEL_LABELLED = 1
    OWN = 2


class People:
    def __init__(self, packs: Path) -> None:
        pack = Pack(packs / "people.npz")
        self.fingerprint = pack.fingerprint
        self.pictures, self.masks = stacked(pack.pictures()), stacked(pack.pictures("masks"))
        self.sizes, self.joints = pack.labels("sizes"), pack.labels("joints").float()
        self.mask_kinds, self._sources = pack.labels("mask_kinds"), pack.labels("sources")
        self.is_upright = self.sizes[:, 1] > 1.5 * self.sizes[:, 0]

    def weighted(self, ccp: float, coco: float) -> Tensor:
        """A weight for each person, which is 1 for the small and plentiful surveillance crops."""
        weights = {Source.CCP: ccp, Source.COCO: coco}
        return torch.tensor([weights.get(each, 1.0) for each in Source]).to(DEVICE)[self._sources]

    def figures(self, rows: Tensor) -> Figures:
        return Figures(self.pictures[rows].float(), self.masks[rows].float(), self.sizes[rows])


def draw(weights: Tensor, count: int) -> Tensor:
    return torch.multinomial(weights.float(), count, replacement=True)
