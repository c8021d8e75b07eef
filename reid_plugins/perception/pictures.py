"""Finds the people in a still picture, which may be a tight crop, a loose one or a whole scene."""

import logging
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.observation import Observation
from ..contracts.sensor import Frame
from ..errors import InputError
from ..reading.images import LONGEST_SIDE
from ..tracking.boxes import overlaps, window
from ..tracking.detectors import Detectors, detect
from .annotators import Annotators

log = logging.getLogger(__name__)
# Height over width. No camera's own picture is as narrow as the first; a person's box can be as
# wide as the second.
_ONLY_A_CROP, _MAY_BE_A_CROP = 1.85, 1.5
# In pixels. No scene is as small as the first, and few crops are taller than the second.
_THUMBNAIL, _TALLEST_CROP = 160, 400
# A still gives no second look, so it takes a surer box than a track does.
_FILLED, _SURE = 0.7, 0.7
Original = Callable[[int], Image]
"""Gives a picture of an observation, by its index, at the size of its file."""


class PersonCutter:
    def __init__(self, annotators: Annotators, detectors: Detectors) -> None:
        self._annotators, self._detectors = annotators, detectors

    def people_in(
        self, given: Observation, body: str | None = None, original: Original | None = None
    ) -> list[Observation]:
        """One observation for each person, from the left; `body` picks one of them.

        Several pictures are frames of one person, so each must show one or be given a `body`.
        """
        # Masks or joints that came with a picture already say where the person is.
        if given.masks or given.landmarks or not self._annotators.give("masks"):
            return [given]
        [seen] = self._annotators([given], ["masks"])
        if not seen.masks:
            return [given]
        frames, unsure = [], 0
        for index, (picture, mask) in enumerate(zip(given.crops, seen.masks, strict=True)):
            rows, columns = mask.shape
            is_crop_shaped = columns <= rows <= _THUMBNAIL or rows >= _ONLY_A_CROP * columns
            people = [Observation(crops=[picture])]
            if not (is_crop_shaped and _fills(mask)):
                cut = self._cut(original(index) if original else picture)
                # Another detector's hard cases would be lost if the user's word did not stand.
                if cut == [] and is_crop_shaped and rows <= _TALLEST_CROP:
                    unsure += not mask.any()
                elif cut is not None:
                    people = cut
            if people:
                frames.append(_chosen(people, body))
        if not frames:
            raise InputError("no person found in it; if it is a face alone, say so with --as face")
        if unsure == len(frames):
            log.warning("%s: no person seen in it, but taken as a crop of one", given.source)
        if len(frames) == len(given.crops) and all(own[0].box is None for own in frames):
            return [given]
        if len(given.crops) == 1:
            return frames[0]
        return [Observation(crops=[only_one(own).crops[0] for own in frames])]

    def _cut(self, picture: Image) -> list[Observation] | None:
        """None if the picture is one person's crop as it is."""
        found = detect(self._detectors.for_stills(), Frame(time=0, colour=lambda: picture))
        rows, columns = picture.shape[:2]
        boxes = _without_doubles(found.boxes[found.scores >= _SURE])
        if rows >= _MAY_BE_A_CROP * columns:
            boxes = _without_bystanders(boxes, columns)
        is_whole = (boxes[:, 2:] - boxes[:, :2] > (0.8 * columns, 0.8 * rows)).all(axis=1)
        if is_whole.tolist() == [True]:
            return None
        people = []
        for number, box in enumerate(boxes[np.argsort(boxes[:, 0] + boxes[:, 2])], 1):
            down, across = window(box, picture.shape)
            crop = picture[down, across]
            place = across.start, down.start, crop.shape[1], len(crop)
            if (zoom := LONGEST_SIDE / max(crop.shape)) < 1:
                crop = np.asarray(
                    cv2.resize(crop, None, None, zoom, zoom, cv2.INTER_AREA), np.uint8
                )
            people.append(Observation(crops=[crop], body=number, box=place))
        return people


def only_one(people: Sequence[Observation]) -> Observation:
    if len(people) > 1:
        raise InputError(
            f"it shows {len(people)} people: choose one with --body, "
            f"from 1 on the left to {len(people)} on the right"
        )
    return people[0]


def _chosen(people: list[Observation], body: str | None) -> list[Observation]:
    # A crop has no bodies to choose from, and may be enrolled along with recordings that have.
    if body is None or people[0].body is None:
        return people
    if not (chosen := [each for each in people if str(each.body) == str(body)]):
        raise InputError(f"no body '{body}' in it, only 1 to {len(people)}, from the left")
    return chosen


def _fills(mask: Mask) -> bool:
    width, height = cv2.boundingRect(mask.view(np.uint8))[2:]
    rows, columns = mask.shape
    return bool(height >= _FILLED * rows and width >= 0.4 * columns)


def _without_doubles(boxes: Floats) -> Floats:
    """A box that lies within a larger one of about its width is a part of that person."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    is_larger = sizes.prod(axis=1)[:, None] < sizes.prod(axis=1)
    is_as_wide = sizes[:, :1] > 0.6 * sizes[:, 0]
    return np.asarray(boxes[~((overlaps(boxes, boxes)[1] > 0.85) & is_larger & is_as_wide).any(1)])


def _without_bystanders(boxes: Floats, columns: int) -> Floats:
    """A loose crop is centred on its person, and cuts through whoever stands beside them."""
    is_central = (boxes[:, 0] < columns / 2) & (boxes[:, 2] > columns / 2)
    is_cut = (boxes[:, 0] < 0.02 * columns) | (boxes[:, 2] > 0.98 * columns)
    is_bystander = is_cut & (boxes[:, 2] - boxes[:, 0] < 0.35 * columns)
    return np.asarray(boxes[~is_bystander] if is_central.any() else boxes)
