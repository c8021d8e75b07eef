"""The detector `people`: one network proposes boxes, and the body network checks doubtful ones."""

import functools
from collections.abc import Sequence

import numpy as np

from reid_plugins import ConfigError, Detections, Detector, Floats, Frame, Image, overlaps

from .boxes import BoxNetwork, suppressed
from .network import BodyNetwork, Window
from .sizing import LARGEST, WorkingSizes
from .stillness import StillPeople

_LEAST_STILL, _FAINTEST, _SURE, _BEYOND_DOUBT = 0.1, 0.25, 0.5, 0.78
# In log-odds. The check is fitted on as many things as people, but boxes already look like people.
_SCEPTICISM = 2.0


@functools.cache
def _networks() -> tuple[BoxNetwork, BodyNetwork]:
    """Shared, since each source and each still picture gets a detector of its own."""
    return BoxNetwork(), BodyNetwork()


class People(Detector):
    interval = 0.24

    def __init__(self, argument: str = "") -> None:
        if argument and not (argument.isdecimal() and 64 <= int(argument) <= 4096):
            raise ConfigError(f"people:{argument}: give a working size of 64 to 4096 pixels")
        self._fixed = [int(argument)] if argument else None
        self._sizes, self._still = WorkingSizes(), StillPeople()
        self._boxes, self._body = _networks()

    def detect(self, frame: Frame) -> Detections:
        assert frame.colour
        picture = frame.colour()
        rows, columns = picture.shape[:2]
        found = self._proposals(picture, self._fixed or self._sizes.at(frame.time, rows, columns))
        scores = self._checked(picture, found)
        sure = found.boxes[scores >= _SURE]
        self._sizes.add(frame.time, _lengths(sure) / max(rows, columns))
        still = self._still.missing(picture, sure)
        # These can carry a track on, but never start one.
        chances = self._checked(picture, Detections(still, np.full(len(still), 0.5))).clip(0, 0.49)
        self._still.forget(still[chances < _LEAST_STILL])
        boxes, scores = np.vstack([found.boxes, still]), np.concatenate([scores, chances])
        return suppressed(boxes[scores >= _FAINTEST], scores[scores >= _FAINTEST])

    def _proposals(self, picture: Image, sizes: Sequence[int]) -> Detections:
        boxes, scores = np.empty((0, 4)), np.empty(0)
        for size in sizes:
            found = self._boxes(picture, size, _FAINTEST)
            # Of someone too large for this size it finds only parts.
            is_large = _lengths(boxes) * size / max(picture.shape[:2]) > LARGEST
            large = boxes[is_large & (scores >= _SURE)]
            is_whole = overlaps(found.boxes, large)[1].max(axis=1, initial=0) < 0.7
            boxes = np.vstack([boxes, found.boxes[is_whole]])
            scores = np.concatenate([scores, found.scores[is_whole]])
        return suppressed(boxes, scores)

    def _checked(self, picture: Image, found: Detections) -> Floats:
        """The two networks' log-odds add up. Furniture can fool either, but seldom both."""
        scores = found.scores.copy()
        doubtful = np.flatnonzero(scores < _BEYOND_DOUBT)
        poses = self._body([Window.on(picture, box) for box in found.boxes[doubtful]])
        factors = np.exp([each.person - _SCEPTICISM for each in poses])
        odds = scores[doubtful] / (1 - scores[doubtful]) * factors
        scores[doubtful] = np.minimum(odds / (1 + odds), _BEYOND_DOUBT)
        return scores


def _lengths(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).max(axis=1))
