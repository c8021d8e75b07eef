"""COCO's labels of people. Boxes and joints are read in YOLO's format, outlines in COCO's own."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from reid_plugins import Floats, Image, InputError, Mask, read_image

PHOTOS = "coco/coco/images/*/*.jpg"
_PERSON_CLASS = 0


def boxes_of(path: Path, photo: Image) -> Floats:
    """Corners in the pixels of `photo`, which is the file at `path` at any size."""
    rows = _rows(path.parents[2] / "labels" / path.parent.name / f"{path.stem}.txt", 5)
    return _corners(rows, photo)


def labelled_photos(raw: Path) -> Iterator[tuple[Image, Floats]]:
    for path in sorted(raw.glob(PHOTOS)):
        photo = read_image(path)
        yield photo, boxes_of(path, photo)


def poses_of(raw: Path, path: Path, photo: Image) -> list[tuple[Floats, Floats]]:
    """For each person with joints: corners, and 17 × (x, y, is known)."""
    rows = _rows(raw / f"kp/labels/val2017/{path.stem}.txt", 5 + 17 * 3)
    joints = rows[:, 5:].reshape(-1, 17, 3) * [*photo.shape[1::-1], 1]
    joints[..., 2] = joints[..., 2] > 0
    return list(zip(_corners(rows, photo), joints, strict=True))


class Outlines:
    def __init__(self, raw: Path) -> None:
        self._by_photo = defaultdict(list)
        if not (path := raw / "person_keypoints_val2017.json").exists():
            return
        try:
            for label in json.loads(path.read_bytes())["annotations"]:
                if isinstance(polygons := label["segmentation"], list):
                    self._by_photo[f"{label['image_id']:012}"].append((label["bbox"], polygons))
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: not a file of COCO's labels") from None

    def mask_of(self, path: Path, photo: Image, box: Floats) -> Mask | None:
        """`box` is left, top, width and height."""
        for own_box, polygons in self._by_photo[path.stem]:
            if abs(box - own_box).max() < 2:
                points = [np.reshape(each, (-1, 2)).round().astype(np.int32) for each in polygons]
                return cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), points, (1,)) > 0
        return None


def _rows(path: Path, columns: int) -> Floats:
    """A photo that has no file has no labels."""
    lines = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
    try:
        rows = np.array([line[:columns] for line in lines if line], float).reshape(-1, columns)
    except ValueError:
        raise InputError(f"{path}: not rows of {columns} numbers") from None
    return np.asarray(rows[rows[:, 0] == _PERSON_CLASS])


def _corners(rows: Floats, photo: Image) -> Floats:
    centres, sides = rows[:, 1:3], rows[:, 3:5]
    shares = np.hstack([centres - sides / 2, centres + sides / 2])
    return np.asarray(shares * np.tile(photo.shape[1::-1], 2))
