"""The pack of scenes, on the device."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from reid_clothing.training.figures import GREY
from reid_plugins import Floats, Image, overlaps
from reid_plugins.training import DEVICE

SIDE, MOST_BOXES = 480, 24
PERSON, UNSURE = 1.0, -1.0
"""The fifth number of a box, after its corners. 0 marks a row that only fills the table."""


class Scenes:
    """Photos in the top left corner of grey squares."""

    def __init__(self, photos: Sequence[Image], boxes: Tensor, weights: Tensor) -> None:
        self.boxes, self.weights = boxes, weights
        self.sizes = torch.tensor([photo.shape[1::-1] for photo in photos], device=DEVICE).float()
        squares = torch.full((len(photos), SIDE, SIDE, 3), GREY, dtype=torch.uint8, device=DEVICE)
        for square, photo in zip(squares, photos, strict=True):
            square[: photo.shape[0], : photo.shape[1]] = torch.from_numpy(photo)
        self.pictures = squares.permute(0, 3, 1, 2)


def with_guesses(
    own: Floats, guesses: Floats, scores: Floats, least: float, sure: float = np.inf
) -> Floats:
    """MOST_BOXES × 5: a photo's own boxes, then a model's that score over `least` and are new."""
    sized = np.c_[guesses[:, :2], guesses[:, 2:] - guesses[:, :2]]
    kept = np.array(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), least, 0.6), int)
    new = kept[overlaps(guesses[kept], own)[0].max(axis=1, initial=0) < 0.4]
    kinds = np.r_[np.full(len(own), PERSON), np.where(scores[new] > sure, PERSON, UNSURE)]
    rows = np.c_[np.r_[own, guesses[new]], kinds][:MOST_BOXES]
    return np.pad(rows, ((0, MOST_BOXES - len(rows)), (0, 0))).astype(np.float32)
