"""People in the middle of a canvas, with masks and joints: the set's own where it has them."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.io import loadmat

from reid_clothing.training.figures import CANVAS, GREY, PERSON_HEIGHT
from reid_plugins import Image, InputError, Mask, Track

from ..packs import encoded, found, read_each, scaled, write_pack
from ..people import MaskKind, Source
from . import coco
from .pose_teacher import PoseTeacher

_SOURCES = {
    coco.PHOTOS: Source.COCO,
    "ccp/photos/*.jpg": Source.CCP,
    "market/*/bounding_box_train/*.jpg": Source.MARKET,
    "cuhk/detected/train/*.jpg": Source.CUHK,
    "cuhk/CUHK01/*/*.png": Source.CUHK,
}
_CROP_SIZE = 56, PERSON_HEIGHT
_LEAST_HEIGHT = 50


class _Person(NamedTuple):
    picture: Image
    box: np.ndarray
    """Left, top, width and height."""
    mask: Mask | None = None
    joints: np.ndarray | None = None


def pack(raw: Path, pose_model: Path, out: Path, track: Track) -> None:
    teacher, outlines = PoseTeacher(pose_model), coco.Outlines(raw)
    pictures, masks, rows = [], [], []
    for path, picture in read_each(found(raw, *_SOURCES), track):
        source = next(source for pattern, source in _SOURCES.items() if path.match(pattern))
        if source == Source.COCO:
            people = _of_coco(raw, path, picture, outlines)
        else:
            people = _of_ccp(path, picture) if source == Source.CCP else [_of_a_crop(picture)]
        for person in map(_centred, people):
            mask, kind, joints = _completed(person, teacher)
            pictures.append(encoded(person.picture, quality=86))
            masks.append(encoded(mask.astype(np.uint8)))
            rows.append((source, person.box[2:], kind, joints))
    if not rows:
        raise InputError(f"{raw}: no person in these pictures has labels")
    sources, sizes, kinds, all_joints = zip(*rows, strict=True)
    write_pack(
        out,
        {"pictures": pictures, "masks": masks},
        sources=sources,
        sizes=np.array(sizes, np.float32),
        mask_kinds=kinds,
        joints=np.array(all_joints, np.float16),
    )


def _of_coco(raw: Path, path: Path, photo: Image, outlines: coco.Outlines) -> list[_Person]:
    people = []
    for corners, joints in coco.poses_of(raw, path, photo):
        box = np.r_[corners[:2], corners[2:] - corners[:2]]
        if box[3] >= _LEAST_HEIGHT:
            people.append(_Person(photo, box, outlines.mask_of(path, photo, box), joints))
    return people


def _of_ccp(path: Path, photo: Image) -> list[_Person]:
    """Half of its photos have no masks, but all frame their one person alike."""
    if not (parts := path.parents[1] / f"annotations/pixel-level/{path.stem}.mat").exists():
        return [_Person(photo, np.tile(photo.shape[1::-1], 2) * (0.22, 0.04, 0.56, 0.92))]
    mask = loadmat(parts)["groundtruth"] > 0
    box = np.array(cv2.boundingRect(mask.astype(np.uint8)))
    return [_Person(photo, box, mask)] if mask.any() else []


def _of_a_crop(crop: Image) -> _Person:
    resized = cv2.resize(crop, _CROP_SIZE, interpolation=cv2.INTER_AREA)
    return _Person(np.asarray(resized, np.uint8), np.array([0, 0, *_CROP_SIZE]))


def _centred(person: _Person) -> _Person:
    picture, box, mask, joints = person
    zoom = PERSON_HEIGHT / max(box[3], box[2] * 4 / 3)
    shift = (np.array(CANVAS[::-1]) / 2 - zoom * (box[:2] + box[2:] / 2)).round()

    def placed(image: np.ndarray, border: int) -> Image:
        warp, fill = np.c_[np.eye(2), shift], (border,) * 3
        return np.asarray(cv2.warpAffine(scaled(image, zoom), warp, CANVAS[::-1], borderValue=fill))

    return _Person(
        placed(picture, GREY),
        box * zoom + [*shift, 0, 0],
        None if mask is None else placed(mask * np.uint8(255), 0) > 127,
        None if joints is None else np.c_[joints[:, :2] * zoom + shift, joints[:, 2]],
    )


def _completed(person: _Person, teacher: PoseTeacher) -> tuple[Mask, MaskKind, np.ndarray]:
    if person.mask is not None and person.joints is not None:
        return person.mask, MaskKind.OWN, person.joints
    mask, guess = teacher(person.picture)
    joints = guess if person.joints is None else person.joints
    if person.mask is not None:
        return person.mask, MaskKind.OWN, joints
    if mask is not None and _is_same_person(guess, joints):
        return mask, MaskKind.MODEL_LABELLED, joints
    return np.zeros(CANVAS, bool), MaskKind.NONE, joints


def _is_same_person(guess: np.ndarray, joints: np.ndarray) -> bool:
    known = joints[:, 2] > 0
    misses = np.linalg.norm((guess - joints)[known, :2], axis=1)
    return bool(len(misses) >= 8 and misses.mean() < 4.5)
