"""Pictures of faces, backs of heads and scenery for the face finder, all model-labelled."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from reid_body.network import BodyNetwork, Window
from reid_face.alignment import TEMPLATE, moved, similarity
from reid_face.finder import MIDDLE
from reid_face.heads import head_in
from reid_plugins import Floats, Image, read_image

from .packing.coco import labelled_photos

FACE_SIDE = 48
"""Pictures are stored with the face's square at most this wide."""
_AROUND = 4
_CROPS = "market/*/bounding_box_train/*.jpg", "cuhk/detected/train/*.jpg", "cuhk/CUHK01/*/*.png"


class Kind(IntEnum):
    PORTRAIT = 0
    """A face by the set's own making, so it counts even where the teacher misses it."""
    FACE_IN_A_PHOTO = 1
    FACE_IN_A_CROP = 2
    """From surveillance: too small for the teacher's landmarks to be exact."""
    BACK_IN_A_PHOTO = 3
    BACK_IN_A_CROP = 4
    SCENERY = 5


@dataclass(frozen=True)
class Head:
    kind: Kind
    picture: Image
    centre: Floats
    side: float
    """Of the square that the face has, or would have."""
    points: Floats | None = None


class Teacher:
    """YuNet, on a picture and on its mirror image."""

    def __init__(self, path: Path) -> None:
        self._yunet = cv2.FaceDetectorYN.create(str(path), "", (128, 128), 0.3)

    def __call__(self, picture: Image, side: int) -> tuple[Floats | None, float]:
        """The landmarks of the largest face if both runs agree on them, and the higher score."""
        zoom = side / max(picture.shape[:2])
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        small = cv2.resize(picture[..., ::-1], None, None, zoom, zoom, method)
        canvas, margin = np.zeros((128, 128, 3), np.uint8), (128 - side) // 2
        canvas[margin:, margin:][: small.shape[0], : small.shape[1]] = small
        found = [self._yunet.detect(each)[1] for each in (canvas, cv2.flip(canvas, 1))]
        faces = [each[each[:, 2].argmax()] for each in found if each is not None]
        score = max((float(each[14]) for each in faces), default=0)
        if len(faces) < 2:
            return None, score
        straight, mirrored = (each[4:14].reshape(5, 2) for each in faces)
        mirrored = mirrored[[1, 0, 2, 4, 3]] * (-1, 1) + (128, 0)
        agree = abs(straight - mirrored).mean() < 0.06 * faces[0][2]
        return ((straight + mirrored) / 2 - margin) / zoom if agree else None, score


def heads_in(raw: Path, teacher: Teacher) -> Iterator[Head]:
    for path in sorted(
        [*raw.glob("fair/fair_face/train/*.jpg"), *raw.glob("fiw/data/train/*/*/*")]
    ):
        picture = read_image(path)
        if (points := teacher(picture, 80)[0]) is not None:
            yield _face(Kind.PORTRAIT, picture, points)
        else:
            middle = np.array(picture.shape[1::-1]) / 2
            yield _cut(Kind.PORTRAIT, picture, middle, 0.75 * len(picture))
    body = BodyNetwork()
    for picture, box in _people(raw):
        if head := _head_of(picture, box, body, teacher):
            yield head
    for path in sorted([*raw.glob("houses/*/*.jpg"), *raw.glob("office/[dw]*/*/*.jpg")]):
        room = cv2.resize(read_image(path), (256, 192), interpolation=cv2.INTER_AREA)
        yield Head(Kind.SCENERY, np.asarray(room, np.uint8), np.array([128, 96]), FACE_SIDE)


def _people(raw: Path) -> Iterator[tuple[Image, Floats | None]]:
    """A photo with a person's box, or a crop with None."""
    for picture, boxes in labelled_photos(raw):
        yield from ((picture, box) for box in boxes if box[3] - box[1] >= 90)
    for path in sorted([*raw.glob("ccp/photos/*.jpg"), *raw.glob("lsp/images/*.jpg")]):
        picture = read_image(path)
        yield picture, np.tile(picture.shape[1::-1], 2) * (0.2, 0.05, 0.8, 0.95)
    for pattern in _CROPS:
        yield from ((read_image(path), None) for path in sorted(raw.glob(pattern)))


def _head_of(
    picture: Image, box: Floats | None, body: BodyNetwork, teacher: Teacher
) -> Head | None:
    """None where the teacher and the shoulders disagree on which way the person faces."""
    joints = body([Window.on(picture, box)])[0].landmarks()
    own = picture if box is None else picture[: int(box[3] - box[1])]
    if not {"shoulder_left", "shoulder_right"} <= set(joints):
        return None
    if not (place := head_in(own, joints)) or place[1] < 9:
        return None
    (centre, side), is_crop = place, box is None
    corner = (centre - side).round().astype(int).clip(0)
    around = picture[corner[1] :, corner[0] :][: round(2 * side), : round(2 * side)]
    if min(around.shape[:2]) < side:
        return None
    points, score = teacher(around, 64 if side < 24 else 112)
    facing = (joints["shoulder_left"][0] - joints["shoulder_right"][0]) / side
    if points is not None and score >= 0.6 and facing > -0.3:
        face = _face(
            Kind.FACE_IN_A_CROP if is_crop else Kind.FACE_IN_A_PHOTO, picture, points + corner
        )
        return face if face.side > max(0.5 * side, 8) else None
    if score < 0.6 and facing < -0.6:
        return _cut(Kind.BACK_IN_A_CROP if is_crop else Kind.BACK_IN_A_PHOTO, picture, centre, side)
    return None


def _face(kind: Kind, picture: Image, points: Floats) -> Head:
    square = similarity(TEMPLATE, points)
    centre = moved(MIDDLE, square)
    return _cut(kind, picture, centre, float(np.hypot(*square[:, 0])), points)


def _cut(
    kind: Kind, picture: Image, centre: Floats, side: float, points: Floats | None = None
) -> Head:
    """Only the head's surroundings, and no sharper than training needs."""
    last = np.array(picture.shape[1::-1]) - 1
    start = (centre - _AROUND * side / 2).astype(int).clip(0, last)
    end = (centre + _AROUND * side / 2).astype(int).clip(start + 1)
    part = picture[start[1] : end[1], start[0] : end[0]]
    size = (np.array(part.shape[1::-1]) * min(1, FACE_SIDE / side)).round().astype(int).clip(1)
    zoom = size / part.shape[1::-1]
    small = np.asarray(cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    own = None if points is None else (points - start) * zoom
    return Head(kind, small, (centre - start) * zoom, side * zoom[0], own)
