"""Gives a video square pixels and one size, so that tracks and calibrations hold throughout."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from ..contracts.arrays import Image
from ..contracts.errors import InputError
from ..contracts.sensor import Frame
from ..io.camera_calibration import read_camera

_WIDEST_PIXEL = 4


def steadied(frames: Iterable[Frame], calibration: str | None) -> Iterator[Frame]:
    """Every picture at the height of the first. A depth sensor's are left to its rig."""
    size = None
    for frame in frames:
        if not frame.colour or frame.depth is not None or frame.rig:
            yield frame
            continue
        colour = frame.colour
        if size is None:
            colour = functools.cache(colour)
            (rows, columns), aspect = colour().shape[:2], frame.pixel_aspect
            if calibration and aspect == 1:
                aspect = read_camera(calibration).pixel_aspect(rows, columns)
            if not 1 / _WIDEST_PIXEL <= aspect <= _WIDEST_PIXEL:
                raise InputError(f"its pixels are said to be {aspect:.3g} times as wide as tall")
            size = max(1, round(columns * aspect)), rows
        colour = functools.partial(_resized, colour, size)
        yield replace(frame, colour=colour, pixel_aspect=size[0] / columns)


def _resized(colour: Callable[[], Image], size: tuple[int, int]) -> Image:
    if (picture := colour()).shape[1::-1] == size:
        return picture
    method = cv2.INTER_AREA if len(picture) > size[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)
