"""Appearances from ordinary video."""

import functools
from collections import deque
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.detector import Detections
from ..contracts.sensor import Frame
from ..reading.cameras import Camera
from . import masks
from .appearance import Appearance, Crop
from .background import Background
from .boxes import overlaps, window
from .collecting import CLEAR
from .tracker import Track, Tracker

_TALLEST_CROP = 320


class PictureFollower:
    def __init__(self, camera: Camera | None) -> None:
        self._camera, self._tracker, self._background = camera, Tracker(), Background()
        self._trails = WeakKeyDictionary[Track, deque[tuple[int, Floats]]]()

    def __call__(self, frame: Frame, found: Detections | None) -> list[Appearance]:
        assert frame.colour
        picture, foreground = frame.colour(), found.foreground if found else None
        if foreground is None:
            foreground = self._background.foreground(picture, frame.time)
            foreground = None if self._background.camera_moves else foreground
        in_view = self._tracker.update(frame.time, picture, found)
        everyone = [each for each in self._tracker.tracks if each.id]
        boxes = np.reshape([each.box for each in everyone], (-1, 4))
        # Those whom the detector has just lost are most likely behind another.
        is_near = np.array([frame.time - each.seen < 1 for each in everyone], bool)
        covered = overlaps(boxes, boxes)[1] * (1 - np.eye(len(boxes))) * is_near
        appearances = []
        for track in in_view:
            if not track.id:
                self._trails.setdefault(track, deque(maxlen=20)).append((frame.number, track.box))
                continue
            box, hidden = track.box, covered[everyone.index(track)].max()
            clarity = float((1 - min(1, 1.5 * hidden)) * _wholeness(box, picture.shape))
            # A copy, so that holding on to it does not hold the whole frame.
            air = picture[window(box, picture.shape, masks.MARGIN)].copy()
            mask, silhouette = (
                None
                if foreground is None
                else masks.from_foreground(foreground, box, picture.shape, m)
                for m in (masks.MARGIN, masks.STRIDE_MARGIN)
            )
            if mask is None:
                mask = silhouette = masks.estimate_mask(air)
            appearances.append(
                Appearance(
                    track=str(track.id),
                    box=box,
                    is_predicted=found is None,
                    earlier=tuple(self._trails.pop(track, ())),
                    clarity=clarity,
                    crop=None if found is None else functools.partial(_crop, air, mask),
                    silhouette=silhouette,
                    floor=self._camera.floor if self._camera else None,
                    sightlines=self._sightlines(box, picture.shape) if clarity >= CLEAR else None,
                )
            )
        return appearances

    def _sightlines(self, box: Floats, shape: tuple[int, ...]) -> Floats | None:
        middle = (box[0] + box[2]) / 2
        ends = np.array([[middle, box[3]], [middle, box[1]]])
        return self._camera.sightlines(ends, shape) if self._camera else None


def _wholeness(box: Floats, shape: tuple[int, ...]) -> float:
    """Low for someone whom the border of the picture cuts, or of whom only a part was found."""
    width, height = box[2:] - box[:2]
    gap = min(*box[:2], shape[1] - box[2], shape[0] - box[3])
    return float((1 if gap > max(1, 0.01 * height) else 0.5) * min(1, height / width / 1.5))


def _crop(air: Image, mask: Mask) -> Crop:
    """Without the air that the mask needed."""
    scale = min(1, _TALLEST_CROP / len(air))
    size = max(1, round(air.shape[1] * scale)), max(1, round(len(air) * scale))
    crop = np.asarray(cv2.resize(air, size, interpolation=cv2.INTER_AREA), np.uint8)
    rows = min(int(0.8 * masks.MARGIN * size[1]), size[0] // 4)
    inner = np.s_[rows // 2 : size[1] - rows // 2, rows : size[0] - rows]
    return crop[inner], (cv2.resize(mask.astype(np.float32), size) > 0.5)[inner], {}
