"""The detector `people`: one network proposes boxes, and the body network checks them."""

from collections.abc import Sequence

import numpy as np

from reid_plugins import ConfigError, Detections, Detector, Floats, Frame, Image, Mask, overlaps

from .boxes import BoxNetwork, suppressed
from .network import BodyNetwork, Window
from .sizing import COARSEST, LARGEST, WITHIN_DEPTH_RANGE, WorkingSizes
from .stillness import StillPeople

_LEAST_STILL, _FAINTEST, _SURE, _LIKELY, _BEYOND_DOUBT = 0.1, 0.25, 0.5, 0.6, 0.83
# In log-odds. The check is fitted on as many things as people, but boxes already look like people.
_SCEPTICISM = 1.0
_NEARBY, _UNMOVED = 0.1, 0.8


class People(Detector):
    interval = 0.24

    def __init__(self, argument: str = "") -> None:
        if argument and not (argument.isdecimal() and 64 <= int(argument) <= 4096):
            raise ConfigError(f"people:{argument}: give a working size of 64 to 4096 pixels")
        self._fixed = [int(argument)] if argument else None
        self._sizes, self._still = WorkingSizes(), StillPeople()
        self._boxes, self._body = BoxNetwork(), BodyNetwork()
        self._before = Detections(np.empty((0, 4)), np.empty(0))

    def detect(self, frame: Frame) -> Detections:
        assert frame.colour
        picture = frame.colour()
        longer = max(picture.shape[:2])
        sizes = self._fixed or (None if frame.depth is None else [WITHIN_DEPTH_RANGE])
        found = self._proposals(picture, sizes or self._sizes.at(frame.time, longer))
        boxes, scores = found.boxes, found.scores.copy()
        # On a few boxes the check costs as much as the detector, so walkers are spared it.
        doubtful = (scores < _BEYOND_DOUBT) & ~((scores >= _LIKELY) & self._is_walking(boxes))
        scores[doubtful] = self._checked(picture, boxes[doubtful], scores[doubtful])
        self._before = Detections(boxes, scores)
        self._sizes.add(frame.time, _lengths(boxes[scores >= _SURE]) / longer)

        still = self._still.missing(picture, boxes[scores >= _SURE])
        # These can carry a track on, but never start one.
        chances = self._checked(picture, still, np.full(len(still), 0.5)).clip(0, 0.49)
        self._still.forget(still[chances < _LEAST_STILL])
        boxes, scores = np.vstack([boxes, still]), np.concatenate([scores, chances])
        return suppressed(boxes[scores >= _FAINTEST], scores[scores >= _FAINTEST])

    def _proposals(self, picture: Image, sizes: Sequence[int]) -> Detections:
        boxes, scores, longer = np.empty((0, 4)), np.empty(0), max(picture.shape[:2])
        for index, size in enumerate(sizes):
            is_large = _lengths(boxes) * size / longer > LARGEST
            # The coarsest size is there only for people too large for the next.
            if index == 1 and sizes[0] == COARSEST:
                boxes, scores, is_large = boxes[is_large], scores[is_large], is_large[is_large]
            # Of those, a finer size finds only parts.
            found, large = (
                self._boxes(picture, size, _FAINTEST),
                boxes[is_large & (scores >= _SURE)],
            )
            is_whole = overlaps(found.boxes, large)[1].max(axis=1, initial=0) < 0.7
            boxes = np.vstack([boxes, found.boxes[is_whole]])
            scores = np.concatenate([scores, found.scores[is_whole]])
        return suppressed(boxes, scores)

    def _is_walking(self, boxes: Floats) -> Mask:
        """Beside where a person was at the last look, and where no box was."""
        shared = overlaps(boxes, self._before.boxes)[0]
        is_beside = (shared[:, self._before.scores >= _SURE] > _NEARBY).any(axis=1)
        return np.asarray(is_beside & (shared < _UNMOVED).all(axis=1))

    def _checked(self, picture: Image, boxes: Floats, scores: Floats) -> Floats:
        """The two networks' log-odds add up. Furniture can fool either, but seldom both."""
        poses = self._body([Window.on(picture, box) for box in boxes])
        odds = scores / (1 - scores) * np.exp([each.person - _SCEPTICISM for each in poses])
        return np.asarray(odds / (1 + odds))


def _lengths(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).max(axis=1))
