"""A user's own crops, as figures. They come with no masks, so one rough outline serves for all."""

import hashlib
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from reid_plugins import Image, InputError, Observation
from reid_plugins.training import DEVICE

from .augment import sometimes
from .figures import CANVAS, GREY, PERSON_HEIGHT, Figures

_WIDTH = 56
_MARGINS = (*[(CANVAS[1] - _WIDTH) // 2] * 2, *[(CANVAS[0] - PERSON_HEIGHT) // 2] * 2)


class Crops:
    def __init__(
        self, observations: Iterable[tuple[int, Observation]], scenes: Sequence[Image]
    ) -> None:
        pairs = [(_shrunk(crop), person) for person, each in observations for crop in each.crops]
        if len({person for _, person in pairs}) < 2:
            raise InputError("training needs crops of at least two people")
        crops, people = zip(*pairs, strict=True)
        self.people = np.unique(people, return_inverse=True)[1]
        pixels = np.stack([*crops, *map(_shrunk, scenes)])
        self.fingerprint = hashlib.sha256(pixels.data).digest() + self.people.tobytes()
        everything = torch.from_numpy(pixels).to(DEVICE).permute(0, 3, 1, 2)
        self.pictures, self._scenes = everything[: len(crops)], everything[len(crops) :]
        self._outline = _outline()

    def draw(self, count: int) -> Figures:
        return self.figures(torch.randint(len(self.pictures), (count,), device=DEVICE))

    def figures(self, rows: Tensor) -> Figures:
        pictures = self.pictures[rows].float()
        if len(self._scenes):
            scenes = self._scenes[torch.randint(len(self._scenes), rows.shape, device=DEVICE)]
            moved = torch.lerp(scenes.float(), pictures, self._outline)
            pictures = sometimes(0.3, moved, pictures)
        return Figures(
            functional.pad(pictures, _MARGINS, value=GREY),
            functional.pad(self._outline, _MARGINS).expand(len(rows), 1, *CANVAS),
            torch.tensor([_WIDTH, PERSON_HEIGHT], device=DEVICE).expand(len(rows), 2),
        )


def _shrunk(crop: Image) -> Image:
    small = cv2.resize(crop, (_WIDTH, PERSON_HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8)


def _outline() -> Tensor:
    """Narrow at the head, wide from the shoulders down, and soft at its edge."""
    rows, columns = np.mgrid[:PERSON_HEIGHT, :_WIDTH]
    half_width = np.interp(rows, [0, 14, 28, 70, 127], [11, 13, 22, 22, 19])
    inside = (half_width - abs(columns - (_WIDTH - 1) / 2)) / 4 + 0.5
    return torch.tensor(inside.clip(0, 1), dtype=torch.float32, device=DEVICE)
