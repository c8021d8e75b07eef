"""Turns the tracked boxes of ordinary video into appearances, with crops and silhouettes."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.detector import Detections
from ..contracts.sensor import Frame
from ..contracts.tracker import TrackedBox
from ..io.camera_calibration import Camera
from . import masks
from .annotated_crops import AnnotatedCrops
from .appearance import Appearance, Crop
from .background import Background
from .boxes import box_pixels, overlaps


class ColourAppearances:
    """Makes the appearances of one video. Masks come from `crops`, or else from its background."""

    def __init__(self, camera: Camera | None, crops: AnnotatedCrops | None) -> None:
        self._camera, self._crops, self._background = camera, crops, Background()
        self._shape: tuple[int, ...] = ()

    def __call__(
        self, frame: Frame, found: Detections | None, tracks: Sequence[TrackedBox]
    ) -> list[Appearance]:
        assert frame.colour
        # Turning a frame into RGB is costly, so one that the detector skipped may never be.
        picture, foreground = frame.colour, found.foreground if found else None
        if found:
            self._shape = picture().shape
        if foreground is None and not self._crops:
            foreground = self._background.foreground(picture(), frame.time, frame.is_resized)
            foreground = None if self._background.camera_moves else foreground
        boxes, appearances = np.reshape([each.box for each in tracks], (-1, 4)), []
        occlusions = overlaps(boxes, boxes)[1] * (1 - np.eye(len(boxes)))
        for track, box, occluded in zip(tracks, boxes, occlusions, strict=True):
            if track.is_hidden:
                continue
            unhidden = 1 - min(1, 1.5 * occluded.max())
            seen = Appearance(
                track=str(track.id),
                box=box,
                is_predicted=found is None,
                earlier=track.earlier,
                clarity=float(unhidden * _wholeness(box, self._shape, bool(self._crops))),
                floor=self._camera.floor if self._camera else None,
            )
            if self._crops:
                crop = self._crops.crop(picture(), box) if found else None
                outline = self._crops.outline(picture, box)
                seen = replace(seen, crop=crop, outline=outline)
            else:
                seen = self._from_foreground(seen, box, picture(), foreground)
            appearances.append(seen)
        return appearances

    def _from_foreground(
        self, seen: Appearance, box: Floats, picture: Image, foreground: Mask | None
    ) -> Appearance:
        # A copy, so that holding on to it does not hold the whole frame.
        air = picture[box_pixels(box, picture.shape, masks.MARGIN)].copy()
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
