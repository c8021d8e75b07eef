"""Finds faces with YuNet (Wu, Peng and Yu, 2023), for those who use no shipped weights."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from reid_plugins import ConfigError, Floats, Image, Landmarks

from .alignment import Found

_SURE, _ERRORS_ONLY = 0.6, 2
_quiet = threading.Lock()


class YuNetFinder:
    def __init__(self, path: Path) -> None:
        # OpenCV runs it: ONNX Runtime would hold it to the 640 × 640 that its file declares.
        self._path, self._by_thread = path, threading.local()
        try:
            self._faces(np.zeros((32, 32, 3), np.uint8))
        except cv2.error:
            raise ConfigError(f"{path}: not a YuNet model") from None

    def in_crops(self, crops: Sequence[tuple[Image, Landmarks | None]]) -> list[Found | None]:
        # On a small face, landmarks a pixel astray spoil the framing.
        return [
            found and replace(found, sureness=float(np.interp(found.width, (18, 40), (0.1, 1))))
            for found in self._in([_head_of(crop) for crop, _ in crops])
        ]

    def in_face_pictures(self, pictures: Sequence[Image]) -> list[Found | None]:
        sides = (max(each.shape[:2]) for each in pictures)
        zooms = [(96 if side < 200 else 224) / side for side in sides]
        return self._in(list(zip(pictures, zooms, strict=True)))

    def _in(self, pictures: Sequence[tuple[Image, float]]) -> list[Found | None]:
        resized: list[Any] = []
        for picture, scale in pictures:
            rows, columns = (max(1, round(side * scale)) for side in picture.shape[:2])
            method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
            resized.append(cv2.resize(picture, (columns, rows), interpolation=method))
        found = zip(pictures, resized, map(self._faces, resized), strict=True)
        return [
            Found(picture, _own_face(faces, seen.shape[1]) / scale) if len(faces) else None
            for (picture, scale), seen, faces in found
        ]

    def _faces(self, picture: Image) -> Floats:
        """A row for each face: left, top, width, height, five landmarks, and the score."""
        # A detector is not thread-safe, and is slow to change its input size.
        detectors = vars(self._by_thread)
        rows, columns = (-(-side // 32) * 32 for side in picture.shape[:2])
        if not (detector := detectors.get(key := f"{rows} {columns}")):
            detector = detectors[key] = _detector(self._path, columns, rows)
        padded = np.zeros((rows, columns, 3), np.uint8)
        padded[: picture.shape[0], : picture.shape[1]] = picture[..., ::-1]
        faces = detector.detect(padded)[1]
        return np.empty((0, 15)) if faces is None else np.asarray(faces)


def _detector(path: Path, columns: int, rows: int) -> Any:
    # OpenCV 5 warns of a setting that its own wrapper makes. OpenCV 4 has the level on `cv2`.
    logging: Any = getattr(cv2.utils, "logging", cv2)
    with _quiet:
        level = logging.setLogLevel(_ERRORS_ONLY)
        try:
            return cv2.FaceDetectorYN.create(str(path), "", (columns, rows), _SURE)
        finally:
            logging.setLogLevel(level)


def _head_of(crop: Image) -> tuple[Image, float]:
    """With how much to enlarge it, since YuNet misses small faces."""
    rows, columns = crop.shape[:2]
    tall = min(rows, max(round(0.3 * rows), round(0.55 * columns) if rows < 1.6 * columns else 0))
    # The cost goes with the area, and in a small crop only a face that fills the head counts.
    height, width = (64, 64) if rows <= 140 else (96, 128)
    wide = min(columns, tall * width // height)
    left = (columns - wide) // 2
    return crop[: max(1, tall), left : left + max(1, wide)], height / max(1, tall)


def _own_face(faces: Floats, columns: int) -> Floats:
    """The landmarks of the sure one near the middle."""
    off_centre = abs(faces[:, 0] + faces[:, 2] / 2 - columns / 2) / columns
    return np.asarray(faces[(faces[:, 14] - off_centre).argmax(), 4:14].reshape(5, 2))
