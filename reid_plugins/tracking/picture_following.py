"""Appearances from ordinary video."""

import functools
from collections import deque
from dataclasses import replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.detector import Detections
from ..contracts.sensor import Frame
from ..perception.figures import Figures
from ..reading.cameras import Camera
from . import masks
from .appearance import Appearance, Crop
from .background import Background
from .boxes import overlaps, window
from .tracker import Track, Tracker


class PictureFollower:
    """Masks come from `figures`; without an annotator, from the background model."""

    def __init__(self, camera: Camera | None, figures: Figures | None) -> None:
        self._camera, self._figures = camera, figures
        self._tracker, self._background = Tracker(), Background()
        self._trails = WeakKeyDictionary[Track, deque[tuple[int, Floats]]]()
        self._shape: tuple[int, ...] = ()

    def __call__(self, frame: Frame, found: Detections | None) -> list[Appearance]:
        assert frame.colour
        # Turning a frame into RGB is costly, so one that the detector skipped may never be.
        picture, foreground = functools.cache(frame.colour), found.foreground if found else None
        if found:
            self._shape = picture().shape
        if foreground is None and not self._figures:
            foreground = self._background.foreground(picture(), frame.time)
            foreground = None if self._background.camera_moves else foreground
        in_view = self._tracker.update(frame.time, (picture(), found) if found else None)
        everyone = [each for each in self._tracker.tracks if each.id]
        boxes = np.reshape([each.box for each in everyone], (-1, 4))
        # Those whom the detector has just lost are most likely behind another.
        is_near = np.array([frame.time - each.seen < 1 for each in everyone], bool)
        covered = overlaps(boxes, boxes)[1] * (1 - np.eye(len(boxes))) * is_near
        appearances = []
        for track in in_view:
            box = track.box
            if not track.id or track.is_doubted:
                if found:
                    self._trails.setdefault(track, deque(maxlen=20)).append((frame.number, box))
                continue
            unhidden = 1 - min(1, 1.5 * covered[everyone.index(track)].max())
            seen = Appearance(
                track=str(track.id),
                box=box,
                is_predicted=found is None,
                earlier=tuple(self._trails.pop(track, ())),
                clarity=float(unhidden * _wholeness(box, self._shape, bool(self._figures))),
                floor=self._camera.floor if self._camera else None,
            )
            if self._figures:
                crop = self._figures.crop(picture(), box) if found else None
                outline = self._figures.outline(picture, box)
                seen = replace(seen, crop=crop, outline=outline)
            else:
                seen = self._from_foreground(seen, box, picture(), foreground)
            appearances.append(seen)
        return appearances

    def _from_foreground(
        self, seen: Appearance, box: Floats, picture: Image, foreground: Mask | None
    ) -> Appearance:
        # A copy, so that holding on to it does not hold the whole frame.
        air = picture[window(box, picture.shape, masks.MARGIN)].copy()
        mask, silhouette = (
            None if foreground is None else masks.from_foreground(foreground, box, picture.shape, m)
            for m in (masks.MARGIN, masks.STRIDE_MARGIN)
        )
        if mask is None:
            mask = silhouette = masks.estimate_mask(air)
        middle = (box[0] + box[2]) / 2
        ends, camera = np.array([[middle, box[3]], [middle, box[1]]]), self._camera
        return replace(
            seen,
            crop=None if seen.is_predicted else functools.partial(_crop, air, mask),
            silhouette=silhouette,
            sightlines=camera.sightlines(ends, picture.shape) if camera else None,
        )


def _wholeness(box: Floats, shape: tuple[int, ...], has_joints: bool) -> float:
    """Low for someone whom the border of the picture cuts, or of whom only a part was found."""
    width, height = box[2:] - box[:2]
    # A close camera often grazes the crown. Joints will tell whether the head is there.
    gap = min(*box[: 1 if has_joints else 2], shape[1] - box[2], shape[0] - box[3])
    return float((1 if gap > max(1, 0.01 * height) else 0.5) * min(1, height / width / 1.5))


def _crop(air: Image, mask: Mask) -> Crop:
    """Without the air that the mask needed."""
    crop = masks.shrunk(air)
    size = crop.shape[1], len(crop)
    rows = min(int(0.8 * masks.MARGIN * size[1]), size[0] // 4)
    inner = np.s_[rows // 2 : size[1] - rows // 2, rows : size[0] - rows]
    return crop[inner], (cv2.resize(mask.astype(np.float32), size) > 0.5)[inner], {}
