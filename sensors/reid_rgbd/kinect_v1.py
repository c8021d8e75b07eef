"""Kinect v1 recordings with depth. Their images are mirrored, so they are turned back."""

import functools
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reid_plugins import (
    Body,
    Frame,
    Image,
    InputError,
    Intrinsics,
    ReadOptions,
    Rig,
    Sensor,
    list_folder,
    read_image,
    read_text,
)

from .depth_images import in_metres, read_levels
from .families import KINECT_V1

log = logging.getLogger(__name__)
_BIWI_FILE = re.compile(r"(.+)-[a-e]_(\d+)_(rgb|depth|userMap|skel|groundCoeff)\.\w+")
# The set has no colour calibration; this is the SDK's nominal one, good to a few centimetres.
_BIWI_RIG = Rig(
    Intrinsics(640, 480, 575.8, 575.8, 319.5, 239.5),
    Intrinsics(1280, 960, 1062.3, 1062.3, 639.5, 479.5),
    np.array([[1, 0, 0, 0], [0, 1, 0, 0.02], [0, 0, 1, 0], [0, 0, 0, 1]]),
)
# Mirroring moves the centre from column 160 to 159.
_UTD_RIG = Rig(Intrinsics(320, 240, 285.63, 285.63, 159, 120))
_UTD_ORDER = [3, 2, 1, 0, *range(4, 20)]


class Biwi(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        return [path] if next(path.glob("[!.]*-b_*_depth.pgm"), None) else []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        groups: dict[str, dict[str, tuple[Path, int]]] = defaultdict(dict)
        for entry in list_folder(source):
            if found := _BIWI_FILE.fullmatch(entry.name):
                groups[found[1]][found[3]] = Path(entry), int(found[2])
        for group in groups.values():
            if "depth" in group:
                files = {kind: path for kind, (path, _) in group.items()}
                try:
                    yield _biwi_frame(files, group["depth"][1] / 1000, options)
                except InputError as error:
                    if len(groups) == 1:
                        raise
                    log.warning("%s: a frame is left out: %s", source, error)


def _biwi_frame(files: dict[str, Path], time: float, options: ReadOptions) -> Frame:
    lens = _BIWI_RIG.depth
    users = read_levels(files["userMap"], lens)[:, ::-1] if "userMap" in files else None
    bodies: list[Body] | None = None
    if "skel" in files:
        bodies, rows = [], _table(files["skel"], 4)
        for number, joints in enumerate(rows[: len(rows) // 20 * 20].reshape(-1, 20, 4), 1):
            if joints[:, 0].any():
                body = KINECT_V1.body(str(number), joints[:, 1:], joints[:, 0])
                bodies.append(body if users is None else _with_own_mask(body, users))
    plane = _table(files["groundCoeff"], 4)[:1].ravel().tolist() if "groundCoeff" in files else None
    return Frame(
        time=time,
        colour=functools.partial(_unmirrored, files["rgb"]) if "rgb" in files else None,
        depth=in_metres(read_levels(files["depth"], lens)[:, ::-1]),
        rig=_BIWI_RIG,
        bodies=bodies,
        floor=KINECT_V1.floor(options.floor or plane),
    )


def _table(path: Path, columns: int) -> np.ndarray:
    try:
        rows = [line.split(",")[:columns] for line in read_text(path).splitlines() if line.strip()]
        return np.array(rows, float).reshape(len(rows), columns)
    except ValueError:
        raise InputError(f"{path.name} is not rows of numbers between commas") from None


def _with_own_mask(body: Body, users: np.ndarray) -> Body:
    """The user map numbers people in its own way, so the joints choose among them."""
    pixels = _BIWI_RIG.depth.project(body.positions)
    columns, rows = pixels[((pixels >= 0) & (pixels < users.shape[::-1])).all(axis=1)].astype(int).T
    votes = np.bincount(users[rows, columns], minlength=2)[1:]
    return replace(body, mask=users == votes.argmax() + 1) if votes.any() else body


def _unmirrored(path: Path) -> Image:
    return read_image(path)[:, ::-1]


class UtdMhad(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        found = re.fullmatch(r"(.*)(?:depth|skeleton)\.mat", path.name, re.IGNORECASE)
        if not found:
            return []
        # Side by side, or in the owners' folders Depth and Skeleton.
        places = (
            (path.with_name(name), path.absolute().parent.parent / kind.title() / name)
            for kind in ("depth", "skeleton")
            for name in [f"{found[1]}{kind}.mat"]
        )
        pair = [next((each for each in place if each.exists()), None) for place in places]
        return [each for each in pair if each] or [path]

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        from scipy.io import loadmat

        arrays: dict[str, np.ndarray] = {}
        for path in self.claim(Path(source)):
            try:
                arrays |= loadmat(path, variable_names=("d_depth", "d_skel"))
            except Exception as error:
                raise InputError(f"{path.name} is not a readable MATLAB file: {error}") from None
        depths, poses = (
            np.moveaxis(np.atleast_3d(arrays[name]), 2, 0)
            if name in arrays
            else np.empty((0, *shape))
            for name, shape in (("d_depth", (240, 320)), ("d_skel", (20, 3)))
        )
        if depths.shape[1:] != (240, 320) or poses.shape[1:] != (20, 3):
            raise InputError(
                "expected d_depth of 240 × 320 × frames, and d_skel of 20 × 3 × frames"
            )
        for number in range(min(len(depths), len(poses)) or max(len(depths), len(poses))):
            depth = in_metres(depths[number, :, ::-1]) if len(depths) else None
            mask = None if depth is None else depth > 0
            body = Body("1", mask=mask)
            if len(poses):
                body = KINECT_V1.body("1", poses[number, _UTD_ORDER], mask=mask)
            floor = KINECT_V1.floor(options.floor)
            yield Frame(time=number / 30, depth=depth, rig=_UTD_RIG, bodies=[body], floor=floor)
