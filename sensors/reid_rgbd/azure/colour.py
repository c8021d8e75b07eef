"""The device's four colour formats."""

import cv2
import numpy as np

from reid_plugins import Image, InputError

from .calibration import Size


def decode_colour(data: bytes | np.ndarray, size: Size) -> Image:
    """The format shows in the length: MJPG is far shorter than NV12, YUY2 and BGRA."""
    raw, (width, height) = np.frombuffer(data, np.uint8), size
    layouts = {
        width * height * 3 // 2: ((height * 3 // 2, width), cv2.COLOR_YUV2RGB_NV12),
        width * height * 2: ((height, width, 2), cv2.COLOR_YUV2RGB_YUY2),
        width * height * 4: ((height, width, 4), cv2.COLOR_BGRA2RGB),
    }
    if len(raw) in layouts:
        shape, conversion = layouts[len(raw)]
        return np.asarray(cv2.cvtColor(raw.reshape(shape), conversion), np.uint8)
    picture = cv2.imdecode(raw, cv2.IMREAD_COLOR)
    if picture is None:
        raise InputError("a colour image is damaged")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)
