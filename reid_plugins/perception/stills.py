"""Finds the people in a still picture, which may be a tight crop, a loose one or a whole scene."""

import itertools
import logging
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.errors import InputError
from ..contracts.observation import Observation
from ..contracts.sensor import Frame
from ..io.images import LONGEST_SIDE
from .annotators import Annotators
from .boxes import box_pixels, overlaps
from .choosing import Scene, SeveralPeopleError
from .detectors import Detectors

log = logging.getLogger(__name__)
# Height over width: no camera's own picture is as narrow.
_NARROW = 1.85
# In pixels. No scene is as small as the first, and few crops are taller than the second.
_THUMBNAIL, _TALLEST_CROP = 160, 400
# A still gives no second look, so it takes a surer box than a track does.
_SURE = 0.65
_FILLED, _MOST_NOTICES = 0.7, 10
Original = Callable[[int], Image]
"""Gives a picture of an observation, by its index, at the size of its file."""


class PersonCropper:
    """Tells crops from scenes, and cuts each person out of a scene."""

    def __init__(self, annotators: Annotators, detectors: Detectors) -> None:
        self._annotators, self._detectors = annotators, detectors
        self._notices = itertools.count(1)

    def people_in(
        self, given: Observation, body: str | None = None, original: Original | None = None
    ) -> list[Observation]:
        """One observation for each person, from the left; `body` picks one of them.

        Several pictures are frames of one person, so each must show one or be given a `body`.
        """
        # Masks or joints that came with a picture already say where the person is.
        if given.masks or given.landmarks:
            return [given]
        if not (masks := self._annotators([given], ["masks"])[0].masks):
            return [given]
        frames = []
        for index, (picture, mask) in enumerate(zip(given.crops, masks, strict=True)):
            is_tight = _is_crop_shaped(picture) and _fills(mask)
            cut = None if is_tight else self._cut(original(index) if original else picture)
            if cut != []:
                frames.append(_chosen(cut, body) if cut else [Observation(crops=[picture])])
        if not frames:
            raise InputError(
                "no person found in it", "if it is a face alone, say so with --as face"
            )
        if len(frames) == len(masks) and all(own[0].box is None for own in frames):
            if not any(mask.any() for mask in masks):
                self._say_unseen(given.source)
            return [given]
        if len(given.crops) == 1:
            return frames[0]
        return [Observation(crops=[only_one(own).crops[0] for own in frames])]

    def recrop(self, kept: Observation) -> Observation:
        """Cut the person from a picture that 0.2.0 kept whole, if it shows exactly one."""
        if not kept.crops or kept.faces or kept.silhouettes or kept.skeleton:
            return kept
        try:
            return only_one(self.people_in(kept))
        except InputError:
            return kept

    def _cut(self, picture: Image) -> list[Observation] | None:
        """None if the picture is to be used as it is."""
        frame = Frame(time=0, colour=lambda: picture)
        found = self._detectors.detect(self._detectors.for_stills(), frame)
        boxes, size = _without_duplicates(found.boxes[found.scores >= _SURE]), picture.shape[1::-1]
        middles = (boxes[:, 0] + boxes[:, 2]) / 2
        # What can only be a crop is of whoever is in its middle. If nobody is found there, the
        # user's word stands, or another detector's hard cases would be lost.
        if _is_crop_shaped(picture) and len(picture) <= _TALLEST_CROP:
            if not len(boxes):
                return None
            boxes = boxes[[abs(middles - size[0] / 2).argmin()]]
        else:
            boxes = boxes[middles.argsort()]
        if len(boxes) == 1 and (boxes[0, 2:] - boxes[0, :2] > np.multiply(size, 0.8)).all():
            return None
        return [_person(picture, box, number) for number, box in enumerate(boxes, 1)]

    def _say_unseen(self, source: str) -> None:
        if (count := next(self._notices)) <= _MOST_NOTICES:
            more = "; further such pictures go unsaid" if count == _MOST_NOTICES else ""
            log.warning("%s: no person seen in it, but taken as a crop of one%s", source, more)


def only_one(people: Sequence[Observation], original: Original | None = None) -> Observation:
    """With the `original` that they were cut from, the error shows them in it."""
    if len(people) == 1:
        return people[0]
    corners: dict[str, Floats | None] = {
        str(each.body): np.cumsum(np.reshape(each.box or (), (2, 2)), axis=0) for each in people
    }
    raise SeveralPeopleError(
        f"it shows {len(people)} people",
        f"choose one with --body, from 1 on the left to {len(people)} on the right",
        [Scene.of(original(0), corners)] if original else (),
    )


def _chosen(people: list[Observation], body: str | None) -> list[Observation]:
    if body is None:
        return people
    if not (chosen := [each for each in people if str(each.body) == str(body)]):
        raise InputError(f"no body '{body}' in it, only 1 to {len(people)}, from the left")
    return chosen


def _person(picture: Image, box: Floats, number: int) -> Observation:
    rows, columns = box_pixels(box, picture.shape)
    crop = picture[rows, columns]
    place = columns.start, rows.start, crop.shape[1], len(crop)
    if (zoom := LONGEST_SIDE / max(crop.shape)) < 1:
        crop = np.asarray(cv2.resize(crop, None, None, zoom, zoom, cv2.INTER_AREA), np.uint8)
    return Observation(crops=[crop], body=number, box=place)


def _is_crop_shaped(picture: Image) -> bool:
    rows, columns = picture.shape[:2]
    return bool(columns <= rows <= _THUMBNAIL or rows >= _NARROW * columns)


def _fills(mask: Mask) -> bool:
    width, height = cv2.boundingRect(mask.view(np.uint8))[2:]
    rows, columns = mask.shape
    return bool(height >= _FILLED * rows and width >= 0.4 * columns)


def _without_duplicates(boxes: Floats) -> Floats:
    """A box that lies within a larger one of about its width is a part of that person."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    is_larger = sizes.prod(axis=1)[:, None] < sizes.prod(axis=1)
    is_as_wide = sizes[:, :1] > 0.6 * sizes[:, 0]
    return np.asarray(boxes[~((overlaps(boxes, boxes)[1] > 0.85) & is_larger & is_as_wide).any(1)])
