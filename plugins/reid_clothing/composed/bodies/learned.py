"""What the learned body models share: their files, and the edges that they look at."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from reid_plugins import ConfigError, Floats

from ..interfaces import BodyModel, Person

WEIGHTS = Path(__file__).parents[2] / "weights"
ORIENTATIONS = 8


class Learned(BodyModel):
    """`fit` gives arrays; save them with `numpy.savez` and name that file as `model`."""

    model: Path | None = None
    shipped: ClassVar[str]

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        path = self.model or WEIGHTS / self.shipped
        try:
            with np.load(path) as file:
                return dict(file)
        except (OSError, ValueError, TypeError):
            raise ConfigError(f"{path}: not a body model saved by numpy.savez") from None

    @property
    def signature(self) -> str:
        return hashlib.sha256(b"".join(each.tobytes() for each in self.arrays.values())).hexdigest()


def edge_maps(person: Person) -> Floats:
    """Rows × columns × ORIENTATIONS: edge strength, against that of the neighbourhood."""
    across, down = (cv2.Sobel(person.raw, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strongest = (across**2 + down**2).argmax(axis=2)[..., None]
    across, down = (np.take_along_axis(g, strongest, 2) for g in (across, down))
    strength, angle = cv2.cartToPolar(across, down)
    strength = cv2.divide(strength, cv2.blur(strength, (13, 13)) + 4)
    turns = angle[..., None] * np.float32(ORIENTATIONS / np.pi) - np.arange(ORIENTATIONS, dtype="f")
    nearness = abs(turns % ORIENTATIONS - ORIENTATIONS / 2) - (ORIENTATIONS / 2 - 1)
    return np.asarray(strength[..., None] * nearness.clip(0), np.float32)
