"""The ORL faces, enrolled whole and identified at a few pixels."""

import functools
import itertools
from pathlib import Path

import cv2
import numpy as np

from reid_plugins import Dataset, Observation, Sample, Trial, read_image

from .layout import matching, root_with

_WIDTHS = (16, 8, 12, 24, 32)


def orl(path: Path) -> Dataset:
    people = matching(root_with(path, "s1") if not list(path.glob("s[0-9]*")) else path, r"s\d+")
    files = [
        (file, person[0], number)
        for folder, person in people
        for number, (file, _) in enumerate(matching(Path(folder), r"\d+\.(?:pgm|png|bmp|jpg)"))
    ]
    samples = [Sample(file, person, kind="face") for file, person, _ in files]
    samples += [
        Sample(functools.partial(_shrunk, file, width), person)
        for width in _WIDTHS
        for file, person, _ in files
    ]
    numbers, trials = np.array([number for *_, number in files]), []
    for (size, width), count in itertools.product(enumerate(_WIDTHS, 1), (1, 5)):
        for first in range(0, 10, count):
            is_enrolled = (numbers >= first) & (numbers < first + count)
            gallery = np.flatnonzero(is_enrolled).tolist()
            probes = (np.flatnonzero(~is_enrolled) + size * len(files)).tolist()
            trials.append(Trial(gallery, probes, condition=f"{width} px, {count} enrolled"))
    return Dataset(
        samples, trials, "ORL: each image, or each five, is enrolled in turn at full size."
    )


def _shrunk(file: str, width: int) -> Observation:
    face = read_image(file)
    size = width, round(width * face.shape[0] / face.shape[1])
    small = np.asarray(cv2.resize(face, size, interpolation=cv2.INTER_AREA), np.uint8)
    return Observation(faces=[small], source=file)
