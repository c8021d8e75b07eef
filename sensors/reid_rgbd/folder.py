"""A plain folder: `intrinsics.json`, `depth/`, and optionally `colour/` and `skeleton.csv`."""

import functools
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reid_plugins import (
    IMAGE_SUFFIXES,
    Floats,
    Frame,
    Image,
    InputError,
    Intrinsics,
    ReadOptions,
    Rig,
    Sensor,
    list_folder,
    read_image,
    unit_plane,
)

from .depth_images import in_metres, read_levels
from .tables.sensor import read_skeletons
from .text import read_json

log = logging.getLogger(__name__)
SETTINGS, SKELETONS = "intrinsics.json", "skeleton.csv"
_SAME_MOMENT = 0.02


class Folder(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        return [path] if _images(path, "depth") else []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        folder = Path(source)
        if not (file := next(folder.glob("*intrinsic*.json"), None)):
            raise InputError(f"it has depth images, but no {SETTINGS} with fx, fy, cx and cy")
        settings = read_json(file)
        try:
            rig = _rig(settings)
            scale, rate = float(settings.get("depth_scale", 1000)), float(settings.get("fps", 30))
            # Open3D gives units a metre; RealSense, metres a unit.
            scale, interval = max(scale, 1 / scale), 1 / abs(rate)
            plane = options.floor or settings.get("floor")
            floor = None if plane is None else unit_plane(np.array(plane, float))
            up = np.array(settings["up"], float).reshape(3) if settings.get("up") else None
            started = settings.get("started") and float(settings["started"])
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{file.name}: {problem}") from None
        depths, colours = (
            _images(folder, "depth"),
            _images(folder, "colour", "color", "rgb", "image"),
        )
        times, colour_times = _times(depths, interval), _times(colours, interval)
        poses = (
            read_skeletons(folder / SKELETONS, options)[1] if (folder / SKELETONS).exists() else {}
        )
        pose_times = np.array(list(poses))
        for path, time in zip(depths, times, strict=True):
            try:
                levels = read_levels(path, rig.depth)
            except InputError as error:
                if path == depths[0]:
                    raise
                log.warning("%s: a frame is left out: %s", source, error)
                continue
            if levels.dtype == np.uint8:
                raise InputError(f"{path.name} has 8 bits a pixel: depth images need 16")
            colour, pose = _nearest(colour_times, time), _nearest(pose_times, time)
            yield Frame(
                time=time,
                colour=None if colour is None else functools.partial(_colour, colours[colour], rig),
                depth=in_metres(levels, 1 if levels.dtype.kind == "f" else scale),
                rig=rig,
                bodies=None if not poses else [] if pose is None else poses[pose_times[pose]],
                floor=floor,
                up=up,
                started=started,
            )


def _images(folder: Path, *names: str) -> list[Path]:
    for name in (*names, *map(str.title, names)):
        if (folder / name).is_dir():
            paths = map(Path, list_folder(folder / name))
            return [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
    return []


def _times(paths: Sequence[Path], interval: float) -> Floats:
    """A name with a decimal point is a time in seconds; other numbers count frames."""
    numbers = [re.findall(r"\d+(?:\.\d+)?", path.stem)[-1:] for path in paths]
    if not all(numbers):
        return np.arange(len(paths)) * interval
    values = np.array(numbers, float).ravel()
    if paths and "." in numbers[0][0]:
        return values
    steps = np.diff(values)
    is_counting = len(steps) and (steps > 0).all() and np.median(steps) == 1
    return (values - (values[0] == 1) if is_counting else np.arange(len(paths))) * interval


def _nearest(times: Floats, time: float) -> int | None:
    at = int(np.searchsorted(times, time - _SAME_MOMENT))
    near = abs(times[at : at + 4] - time)
    return at + int(near.argmin()) if len(near) and near.min() <= _SAME_MOMENT else None


def _colour(path: Path, rig: Rig) -> Image:
    picture, lens = read_image(path), rig.colour or rig.depth
    if picture.shape[:2] != (lens.height, lens.width):
        raise InputError(
            f"{path.name} is not {lens.width} × {lens.height}: register the colour images to the "
            f"depth, or describe the colour camera in {SETTINGS}"
        )
    return picture


def _rig(settings: dict[str, Any]) -> Rig:
    colour = _lens(settings["colour"]) if settings.get("colour") else None
    transform = np.array(settings.get("depth_to_colour", np.eye(4)), float).reshape(4, 4)
    return Rig(_lens(settings), colour, transform)


def _lens(settings: dict[str, Any]) -> Intrinsics:
    if matrix := settings.get("intrinsic_matrix"):
        settings = settings | {"fx": matrix[0], "fy": matrix[4], "cx": matrix[6], "cy": matrix[7]}
    fx, fy, cx, cy = (float(settings[key]) for key in ("fx", "fy", "cx", "cy"))
    distortion = tuple(map(float, settings.get("distortion", ())))
    return Intrinsics(int(settings["width"]), int(settings["height"]), fx, fy, cx, cy, distortion)
