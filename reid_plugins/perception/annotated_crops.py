"""Cuts a tracked person from the frame, and has the annotators give their mask and joints."""

import functools
from collections.abc import Callable, Collection

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.observation import Landmarks, Observation
from ..contracts.posture import Posture
from ..io.camera_calibration import Camera
from .annotators import Annotators
from .appearance import Crop, Outline
from .boxes import box_pixels
from .masks import MARGIN, STRIDE_MARGIN, TALLEST_CROP, shrunk

_TALLEST_OUTLINE = 128
# Around a box, in its heights, across and down: legs at full stride reach beyond it.
_STRIDE_MARGINS, _CROP_MARGINS = np.array([STRIDE_MARGIN, MARGIN]), np.array([0.01, 0.01])
_WHOLE = 0.7


class AnnotatedCrops:
    """Gives functions that run the annotators later, and only for the frames that are kept."""

    def __init__(
        self, annotators: Annotators, camera: Camera | None, wanted: Collection[str]
    ) -> None:
        self._annotators = annotators
        self._camera = camera if "sightlines" in wanted else None
        self._wants_outlines = "silhouettes" in wanted or self._camera is not None

    def crop(self, picture: Image, box: Floats) -> Callable[[], Crop]:
        pixels, _ = _cut(picture, box, _CROP_MARGINS, TALLEST_CROP)
        return functools.cache(lambda: (pixels, *self._annotated(pixels)))

    def outline(
        self, picture: Callable[[], Image], box: Floats
    ) -> Callable[[], Callable[[], Outline | None]] | None:
        """The first call cuts the pixels from the frame, and the second runs the annotator."""

        def cut() -> Callable[[], Outline | None]:
            frame = picture()
            pixels, place = _cut(frame, box, _STRIDE_MARGINS, _TALLEST_OUTLINE)
            return functools.cache(functools.partial(self._outline, pixels, place, frame.shape))

        return cut if self._wants_outlines else None

    def _outline(self, pixels: Image, place: Floats, shape: tuple[int, ...]) -> Outline | None:
        """None unless the person is whole, upright and unhidden."""
        mask, joints = self._annotated(pixels)
        if mask is None or not mask.any() or (place[1] == 0 and mask[0].any()):
            return None
        if joints and Posture.of(joints, len(pixels)).clarity < _WHOLE:
            return None
        size = (place[2:] - place[:2]).astype(int)
        sightlines = None
        if self._camera:
            left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
            ends = np.array([[left + width / 2, top + height], [left + width / 2, top]])
            sightlines = self._camera.sightlines(place[:2] + ends * size / mask.shape[::-1], shape)
        # At the frame's own scale, from which gait judges size and finds faulty masks.
        return cv2.resize(mask.astype(np.float32), size.tolist()) > 0.5, sightlines

    def _annotated(self, pixels: Image) -> tuple[Mask | None, Landmarks]:
        [seen] = self._annotators([Observation(crops=[pixels])], ("masks", "landmarks"))
        return seen.masks[0] if seen.masks else None, seen.landmarks[0] if seen.landmarks else {}


def _cut(picture: Image, box: Floats, margins: Floats, tallest: int) -> tuple[Image, Floats]:
    """A copy, so that it does not hold on to the frame; and its box there."""
    air = margins * (box[3] - box[1])
    rows, columns = box_pixels(box + np.concatenate([-air, air]), picture.shape)
    small = shrunk(picture[rows, columns], tallest)
    return small, np.array([columns.start, rows.start, columns.stop, rows.stop], float)
