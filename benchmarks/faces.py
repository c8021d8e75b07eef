"""Finding and matching faces in the wild, with nothing downloaded."""

import csv
from collections import defaultdict

import cv2
import numpy as np

from common import dataset, describe, figures, find, seconds, show
from reid_face.alignment import TEMPLATE, similarity
from reid_face.embedders import Shipped
from reid_face.finder import IN_A_CROP, Finder
from reid_plugins import Dataset, Image, Observation, Pipeline, Sample, Template, Trial, read_image

FACE = {"cues": {"face": {}}}


def scaled(picture: Image, zoom: float) -> Image:
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def face_sides(pictures: list[Image]) -> list[float]:
    """Of each one's aligned square, which is about as wide as the face."""
    found = Finder().in_face_pictures(pictures)
    return [
        np.hypot(*similarity(TEMPLATE, face.points)[:, 0]) if face else 0.75 * picture.shape[1]
        for picture, face in zip(pictures, found, strict=True)
    ]


def cfp() -> None:
    """rank-1 of 300 people, one frontal picture enrolled and three probed: shrunk, then found"""
    folders = sorted(find("cfp").glob("**/Images/**/frontal"), key=lambda each: each.parent.name)
    files = [folder / f"0{view}.jpg" for view in (1, 2, 3, 4) for folder in folders[:300]]
    pictures = list(map(read_image, files))
    widths = {"face": face_sides(pictures), "whole picture": [p.shape[1] for p in pictures]}
    for what, width in [("face", w) for w in (128, 32, 24, 16, 12)] + [
        ("whole picture", w) for w in (32, 24, 16)
    ]:
        zooms = [1] * 300 + [min(1, width / own) for own in widths[what][300:]]
        samples = [
            Sample(Observation(faces=[scaled(picture, zoom)]), file.parents[1].name)
            for file, picture, zoom in zip(files, pictures, zooms, strict=True)
        ]
        found = figures(describe(Dataset(samples, [Trial(range(300), range(300, 1200))], ""), FACE))
        show(f"{what} {width} pixels wide", found["rank1"])


def _frames_of(picture: Image, width: int, rng: np.random.Generator) -> list[Image]:
    """Eight, each shifted by a fraction of its pixels, with noise."""
    zoom, frames = width / picture.shape[1], []
    for x, y in rng.normal(0, 0.35 / zoom, (8, 2)):
        move = np.float32([[1, 0, x], [0, 1, y]])
        moved = cv2.warpAffine(picture, move, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        small = scaled(moved, zoom)
        frames.append((small + rng.normal(0, 8, (*small.shape[:2], 1))).clip(0, 255).astype("u1"))
    return frames


def _with_frames(files: dict[str, list], width: int) -> Dataset:
    """Each person's first picture is enrolled, and each other becomes small frames."""
    rng = np.random.default_rng(0)
    samples = [Sample(Observation(faces=[read_image(own[0])]), name) for name, own in files.items()]
    for name, own in files.items():
        frames = (_frames_of(read_image(each), width, rng) for each in own[1:])
        samples += [Sample(Observation(faces=each), name) for each in frames]
    return Dataset(samples, [Trial(range(len(files)), range(len(files), len(samples)))], "")


def methods() -> None:
    """rank-1 on SIMULATED frames of ORL (10 pixels) and CFP (16) / on WARD's real ones"""
    orl = {each.name: sorted(each.glob("*.pgm")) for each in sorted(find("orl").glob("s*"))}
    folders = sorted(find("cfp").glob("**/Images/**/frontal"))[:100]
    cfp = {each.parent.name: sorted(each.glob("0[1-4].jpg")) for each in folders}
    sets = _with_frames(orl, 10), _with_frames(cfp, 16), dataset("ward")
    for matcher, frames in (
        *(("gradients", each) for each in ("best", "pool", "super-resolution")),
        *((each, "pool") for each in ("pixels", "coupled", "mds", "network")),
    ):
        config = {"cues": {"face": {"matcher": matcher, "frames": frames}}}
        show(f"{matcher}, {frames}", *(figures(describe(each, config))["rank1"] for each in sets))


def fairface() -> None:
    """share of each of the set's groups that gives a template / is sure enough for a person crop"""
    root, [cue], finder = find("fairface"), Pipeline(FACE).cues, Finder()
    with next(root.glob("*label_val.csv")).open() as file:
        rows = [(r, path) for r in csv.DictReader(file) for path in root.glob(f"*/{r['file']}")]
    for width in (16, 32):
        found = defaultdict(list)
        for row, path in rows:
            small = scaled(picture := read_image(path), width / len(picture))
            [result], [face] = (
                cue.describe([Observation(faces=[small])]),
                finder.in_face_pictures([small]),
            )
            is_sure = face is not None and face.sureness > np.tanh(IN_A_CROP / 2)
            for group in (row["race"], row["gender"]):
                found[group].append((isinstance(result, Template), is_sure))
        shares = {group: np.mean(own, axis=0) for group, own in sorted(found.items())}
        for group, share in shares.items():
            show(f"{width} pixels, {group}", *share, pictures=len(found[group]))
        show(f"{width} pixels, the widest gap", *np.ptp(list(shares.values()), axis=0))


def heads() -> None:
    """share of VIPeR's crops in which the finder sees a face, by the way that the person faces"""
    pipeline, finder = Pipeline(FACE), Finder()
    for angle in (0, 45, 90, 135, 180):
        crops = [read_image(file) for file in sorted(find("viper").glob(f"*/*_{angle}.bmp"))]
        seen = pipeline.reader.annotators([Observation(crops=[c]) for c in crops], ["landmarks"])
        found = finder.in_crops([(each.crops[0], each.landmarks[0]) for each in seen])
        show(f"{angle} degrees", np.mean([each is not None for each in found]), crops=len(crops))


def speed() -> None:
    """ms a face on one core"""
    pictures = [scaled(read_image(file), 0.35) for file in sorted(find("orl").glob("s*/[12].pgm"))]
    finder, embedder = Finder(), Shipped()
    found = [each for each in finder.in_face_pictures(pictures) if each]
    show("finding", ms=1000 * seconds(lambda: finder.in_face_pictures(pictures)) / len(pictures))
    show("aligning and embedding", ms=1000 * seconds(lambda: embedder(found), 5) / len(found))


PARTS = cfp, methods, fairface, heads, speed
