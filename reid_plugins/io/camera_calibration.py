"""Reads an ordinary camera's lens and floor plane, from Tsai's XML or from JSON."""

import json
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.errors import ConfigError, InputError
from ..contracts.geometry import Intrinsics
from ..contracts.observation import unit_plane
from .tables import read_text

_SAME_SHAPE = 0.03


@dataclass(frozen=True)
class Camera:
    lens: Intrinsics
    floor: Floats

    def pixel_aspect(self, rows: int, columns: int) -> float:
        """How much to widen pictures of this size, for their pixels to be square."""
        lens = self.lens
        is_as_stored = abs(columns / rows * lens.height / lens.width - 1) <= _SAME_SHAPE
        return lens.fy / lens.fx if is_as_stored and abs(lens.fy / lens.fx - 1) > 0.05 else 1

    def sightlines(self, pixels: Floats, shape: tuple[int, ...]) -> Floats:
        """The rays through pixels of a picture, which may have been rescaled, or made square."""
        scale = np.array([self.lens.width / shape[1], self.lens.height / shape[0]])
        if (
            abs(scale[0] / scale[1] / np.array([1, self.lens.fx / self.lens.fy]) - 1).min()
            > _SAME_SHAPE
        ):
            size = f"{self.lens.width} × {self.lens.height}"
            raise InputError(f"its calibration is for pictures of another shape: {size}")
        columns, rows = (pixels * scale).clip(0, (self.lens.width - 1, self.lens.height - 1)).T
        return np.asarray(self.lens.rays()[rows.round().astype(int), columns.round().astype(int)])


def read_camera(path: str) -> Camera:
    try:
        text = read_text(path, 1 << 20).strip()
        with np.errstate(all="raise", under="ignore"):
            camera = _tsai(text) if text.startswith("<") else _pinhole(json.loads(text))
    except KeyError as error:
        raise ConfigError(f"{path}: {error} is missing") from None
    except (
        ArithmeticError,
        ElementTree.ParseError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ConfigError(f"{path}: not a camera calibration: {error}") from None
    if not 0.2 < camera.floor[3] < 100:
        raise ConfigError(f"{path}: it puts the camera {camera.floor[3]:.3g} m above the floor")
    return camera


def _pinhole(values: dict[str, float]) -> Camera:
    numbers = [float(values[key]) for key in ("fx", "fy", "cx", "cy")]
    distortion = tuple(np.array(values.get("distortion", ()), float).ravel().tolist())
    lens = Intrinsics(int(values["width"]), int(values["height"]), *numbers, distortion)  # type: ignore[call-arg,arg-type]
    return Camera(lens, unit_plane(np.array(values["floor"], float)))


def _tsai(text: str) -> Camera:
    """The world is in millimetres, with z up from the floor."""
    from scipy.spatial.transform import Rotation

    v = {k: float(x) for part in ElementTree.fromstring(text) for k, x in part.attrib.items()}
    if odd := [name for name, value in v.items() if not abs(value) < 1e9]:
        raise ValueError(f"{odd[0]} is out of range")
    fx, fy = v["focal"] * v["sx"] / v["dpx"], v["focal"] / v["dpy"]
    # Tsai's term undoes distortion and OpenCV's terms make it, so ours are fitted to his.
    seen = np.linspace(0.01, np.hypot(v["width"] / fx, v["height"] / fy) * 0.6, 50)
    true = seen * (1 + v["kappa1"] * (seen * v["focal"]) ** 2)
    k1, k2, k3 = np.linalg.lstsq(true[:, None] ** [2, 4, 6], seen / true - 1, rcond=None)[0]
    lens = Intrinsics(
        int(v["width"]), int(v["height"]), fx, fy, v["cx"], v["cy"], (k1, k2, 0, 0, k3)
    )
    up = Rotation.from_euler("xyz", [v["rx"], v["ry"], v["rz"]]).as_matrix()[:, 2]
    return Camera(lens, unit_plane(np.append(up, -up @ (v["tx"], v["ty"], v["tz"]) / 1000)))
