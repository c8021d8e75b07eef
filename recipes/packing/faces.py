"""Faces aligned by five landmarks that YuNet model-labels. No identity or attribute is read."""

from pathlib import Path

import cv2
import numpy as np

from reid_face.alignment import TEMPLATE
from reid_plugins import ConfigError, Image, InputError, Track

from ..packs import encoded, found, read_each, scaled, write_pack

SIDE = 96
_FAIRFACE, _FAMILIES = "fair/fair_face/train/*.jpg", "fiw/data/train/*/*/*.jpg"
_MOST_OF_FAIRFACE = 30_000
_FINDER_SIDE, _MARGIN = 128, 24


def pack(raw: Path, yunet: Path, out: Path, track: Track) -> None:
    try:
        finder = cv2.FaceDetectorYN.create(str(yunet), "", (_FINDER_SIDE, _FINDER_SIDE), 0.6)
    except cv2.error:
        raise ConfigError(f"{yunet}: missing, or not YuNet's ONNX file") from None
    paths = found(raw, _FAIRFACE, _FAMILIES)
    surplus = set(sorted(raw.glob(_FAIRFACE))[_MOST_OF_FAIRFACE:])
    pictures = read_each([path for path in paths if path not in surplus], track)
    faces = (_aligned(picture, finder) for _, picture in pictures)
    if not (files := [encoded(face, quality=82) for face in faces if face is not None]):
        raise InputError(f"{raw}: YuNet finds no face in these pictures")
    write_pack(out, {"pictures": files})


def _aligned(picture: Image, finder: cv2.FaceDetectorYN) -> Image | None:
    # The pictures are tight round the face, and YuNet needs a margin.
    zoom = (_FINDER_SIDE - 2 * _MARGIN) / max(picture.shape[:2])
    small, canvas = scaled(picture, zoom), np.zeros((_FINDER_SIDE, _FINDER_SIDE, 3), np.uint8)
    canvas[_MARGIN:, _MARGIN:][: small.shape[0], : small.shape[1]] = small[..., ::-1]
    if (faces := finder.detect(canvas)[1]) is None:
        return None
    widest = np.asarray(faces)[faces[:, 2].argmax()]
    points = (widest[4:14].reshape(5, 2) - _MARGIN) / zoom
    # Warped to twice the size and then shrunk, because a warp does not average what it skips.
    wanted = np.asarray(TEMPLATE * 2 * SIDE, np.float32)
    warp = cv2.estimateAffinePartial2D(points, wanted, ransacReprojThreshold=1e3)[0]
    large = cv2.warpAffine(picture, warp, (2 * SIDE, 2 * SIDE), borderMode=cv2.BORDER_REPLICATE)
    return scaled(large, 0.5)
