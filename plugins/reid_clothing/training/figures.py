"""People in the middle of a grey canvas, where there is room to cut other boxes round them."""

from typing import NamedTuple, Protocol

from torch import Tensor

from .augment import Size, warp

CANVAS = 192, 144
PERSON_HEIGHT = 128
GREY = 114


class Figures(NamedTuple):
    pictures: Tensor
    masks: Tensor
    """From 0 to 1."""
    sizes: Tensor
    """The width and height of each box."""


class Crowd(Protocol):
    @property
    def fingerprint(self) -> bytes:
        """Tells a checkpoint of these people from one of others."""

    def draw(self, count: int) -> Figures: ...


def cut_out(canvases: Tensor, windows: Tensor, size: Size) -> Tensor:
    return warp(canvases - GREY, windows, size) + GREY
