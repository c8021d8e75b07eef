"""Registers the colour picture of one person to the depth image, pixel for pixel."""

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image
from ..contracts.geometry import DepthView
from ..contracts.sensor import Frame
from .boxes import box_pixels
from .masks import MARGIN, STRIDE_MARGIN

_STEP, _USUAL_DISTANCE = 8, 2.5


def registered(frame: Frame, box: Floats) -> tuple[Image, DepthView] | None:
    """The colour and the depth around a box of the colour picture; None if depth does not reach.

    The person is taken as flat. The two lenses are centimetres apart, so that errs by millimetres,
    and it also holds where hair or cloth returns no depth.
    """
    rig, depth = frame.rig, frame.depth
    assert rig
    assert frame.colour
    assert depth is not None
    air = np.array([STRIDE_MARGIN, MARGIN]) * (box[3] - box[1])
    box = box + np.concatenate([-air, air])
    if rig.colour is None:
        rows, columns = box_pixels(box, depth.shape)
        view = DepthView(depth[rows, columns], rig.depth, (columns.start, rows.start), frame.time)
        return frame.colour()[rows, columns], view
    # The mapping is smooth, so it is worked out in the middle of each cell of a coarse grid.
    middles = np.s_[_STEP // 2 :: _STEP, _STEP // 2 :: _STEP]
    rays = rig.depth.rays()[middles][: len(depth) // _STEP, : depth.shape[1] // _STEP]
    pixels = rig.colour_pixels(rays * _USUAL_DISTANCE)
    is_inside = ((pixels > box[:2]) & (pixels < box[2:])).all(axis=2)
    left, top, width, height = cv2.boundingRect(is_inside.view(np.uint8))
    cells = np.s_[top : top + height, left : left + width]
    middle = depth[middles][cells][:, width // 3 : width - width // 3]
    if min(width, height) < 2 or not middle.any():
        return None
    pixels = rig.colour_pixels(rays[cells] * np.quantile(middle[middle > 0], 0.3))
    grid = cv2.resize(pixels.astype(np.float32), None, None, _STEP, _STEP)
    crop = cv2.remap(frame.colour(), np.nan_to_num(grid, nan=-1), None, cv2.INTER_LINEAR)
    window = depth[top * _STEP :, left * _STEP :][: height * _STEP, : width * _STEP]
    view = DepthView(window, rig.depth, (left * _STEP, top * _STEP), frame.time)
    return np.asarray(crop, np.uint8), view
