"""Saves the frames of any depth or skeleton source in the layout that `folder` reads."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from reid_plugins import Frame, InputError

from .families import FAMILIES
from .folder import SETTINGS, SKELETONS
from .tables.long import COLUMNS


def record(frames: Iterable[Frame], folder: Path) -> Iterator[int]:
    """Counts the frames as it goes. What is on disk can be replayed whenever it stops."""
    start = None
    for count, frame in enumerate(frames, 1):
        if frame.depth is None or frame.rig is None:
            raise InputError("this source has no depth images; record saves RGB-D sources")
        if start is None:
            start = frame.time
            folder.mkdir(mode=0o700, parents=True)
            (folder / SETTINGS).write_text(json.dumps(_settings(frame), indent=2), "utf-8")
        time = f"{frame.time - start:013.6f}"
        millimetres = (frame.depth * 1000).round().clip(0, 65535).astype(np.uint16)
        _save(folder / "depth" / f"{time}.png", millimetres)
        if frame.colour:
            _save(
                folder / "colour" / f"{time}.jpg", cv2.cvtColor(frame.colour(), cv2.COLOR_RGB2BGR)
            )
        if rows := list(_joint_rows(time, frame)):
            with (folder / SKELETONS).open("a", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(
                    rows if file.tell() else [(*COLUMNS, "confidence"), *rows]
                )
        yield count


def _settings(frame: Frame) -> dict[str, Any]:
    assert frame.rig
    return asdict(frame.rig.depth) | {
        "depth_scale": 1000,
        "colour": frame.rig.colour and asdict(frame.rig.colour),
        "depth_to_colour": frame.rig.depth_to_colour.tolist(),
        "floor": None if frame.floor is None else frame.floor.tolist(),
        "up": None if frame.up is None else frame.up.tolist(),
        "started": frame.started,
    }


def _save(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())


def _joint_rows(time: str, frame: Frame) -> Iterator[tuple[object, ...]]:
    for body in frame.bodies or ():
        if family := FAMILIES.get(body.family):
            names = dict(zip(family.joints, family.sdk_names, strict=True))
            confidence = np.ones(len(body.joints)) if body.confidence is None else body.confidence
            scale = 1 if family.name == "openni" else 2
            # A spreadsheet would run an id that starts like a formula.
            id_ = body.id if body.id[:1].isalnum() else f"'{body.id}"
            for joint, place, sure in zip(body.joints, body.positions, confidence, strict=True):
                yield time, id_, names[joint], *(place * family.axes).round(5), round(sure * scale)
