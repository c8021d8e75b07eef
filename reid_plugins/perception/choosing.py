"""Where a source holds several people: pictures that show them, so that a user can choose one."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..contracts.arrays import Floats, Image
from ..contracts.errors import InputError
from ..contracts.sensor import Frame
from ..io.images import thumbnail
from .appearance import Appearance

_LONGEST_SIDE, _FARTHEST_METRES = 960, 6


@dataclass(frozen=True)
class Scene:
    """A picture, or one frame of a recording, with the people in it."""

    jpeg: bytes | None
    """None for a file of skeletons."""
    boxes: dict[str, tuple[float, ...] | None]
    """By each person's `body`: left, top, width and height, as shares of the picture."""
    time: float | None = None
    """Seconds into the recording."""

    @classmethod
    def of(
        cls, picture: Image | None, corners: dict[str, Floats | None], time: float | None = None
    ) -> Self:
        """From each person's left, top, right and bottom in pixels."""
        if picture is None:
            return cls(None, dict.fromkeys(corners), time)
        boxes: dict[str, tuple[float, ...] | None] = dict.fromkeys(corners)
        for body, own in corners.items():
            if own is not None:
                low, high = (own.reshape(2, 2) / picture.shape[1::-1]).clip(0, 1)
                boxes[body] = tuple(np.r_[low, high - low].round(4).tolist())
        return cls(thumbnail(picture, _LONGEST_SIDE), boxes, time)


class SeveralPeopleError(InputError):
    """A source holds several people, and no `body` was given."""

    def __init__(self, message: str, advice: str = "", scenes: Sequence[Scene] = ()) -> None:
        super().__init__(message, advice)
        self.scenes = scenes
        """Between them they show everyone."""


class BestFrames:
    """Keeps the frame that shows each track best."""

    def __init__(self) -> None:
        self._best: dict[str, tuple[float, Frame, Sequence[Appearance]]] = {}

    def offer(self, frame: Frame, appearances: Sequence[Appearance]) -> None:
        for seen in appearances:
            size = 1 if seen.box is None else seen.box[3] - seen.box[1]
            merit = (seen.clarity + 0.1) * size * (not seen.is_predicted)
            if merit > self._best.get(seen.track, (-math.inf,))[0]:
                self._best[seen.track] = merit, frame, appearances

    def scenes(self, tracks: Collection[str]) -> list[Scene]:
        """Few frames, in order, that show these tracks between them."""
        scenes, shown = [], set[str]()
        for track in sorted(tracks, key=lambda each: -len(self._best[each][2])):
            if track not in shown:
                _, frame, appearances = self._best[track]
                corners = {each.track: each.box for each in appearances if each.track in tracks}
                scenes.append(Scene.of(_picture_of(frame), corners, frame.time))
                shown |= {each.track for each in appearances if each.clarity > 0.5}
        return sorted(scenes, key=lambda each: each.time or 0)


def _picture_of(frame: Frame) -> Image | None:
    if frame.colour or frame.depth is None:
        return frame.colour() if frame.colour else None
    nearness = (1 - frame.depth / _FARTHEST_METRES).clip(0) * (frame.depth > 0)
    return np.repeat((255 * nearness).astype(np.uint8)[..., None], 3, axis=2)
