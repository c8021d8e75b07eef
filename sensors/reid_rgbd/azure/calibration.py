"""The factory calibration that a device, and each of its recordings, carries."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from reid_plugins import Floats, InputError, Intrinsics, Rig

Size = tuple[int, int]
# For each depth image: the sensor size that scales the parameters, and the crop from it.
_DEPTH_MODES = {
    (640, 576): (1024, 192, 180),
    (320, 288): (512, 96, 90),
    (1024, 1024): (1024, 0, 0),
    (512, 512): (512, 0, 0),
}


@dataclass(frozen=True)
class Calibration:
    rig: Rig
    depth_to_accelerometer: Floats | None

    def up(self, acceleration: Floats) -> Floats | None:
        """At rest an accelerometer feels the floor's push, which points up."""
        strength = np.linalg.norm(acceleration)
        if self.depth_to_accelerometer is None or not 8 < strength < 12:
            return None
        return np.asarray(acceleration @ self.depth_to_accelerometer / strength)


def calibration_text(raw: bytes) -> str:
    """The JSON alone: a Femto has stray bytes after it."""
    text = raw.decode("latin-1")
    return text[: json.JSONDecoder().raw_decode(text, text.find("{"))[1]]


def parse_calibration(raw: bytes, depth: Size, colour: Size | None) -> Calibration:
    if depth not in _DEPTH_MODES:
        raise InputError(f"no depth mode of an Azure Kinect is {depth[0]} × {depth[1]}")
    try:
        about = json.loads(calibration_text(raw))["CalibrationInformation"]
        cameras = {c["Purpose"].rpartition("Purpose")[2]: c for c in about["Cameras"]}
        side, left, top = _DEPTH_MODES[depth]
        rig = Rig(_lens(cameras["Depth"], depth, (side, side), (left, top)))
        if colour:
            # The sensor is 4:3; 16:9 modes are its middle rows.
            full = colour[0], colour[0] * 3 // 4
            lens = _lens(cameras["PhotoVideo"], colour, full, (0, (full[1] - colour[1]) // 2))
            rig = Rig(rig.depth, lens, _transform(cameras["PhotoVideo"]))
        inertial = [s for s in about.get("InertialSensors", ()) if "Accel" in s["SensorType"]]
        return Calibration(rig, _transform(inertial[0])[:3, :3] if inertial else None)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"calibration.json is damaged: {error!r}") from None


def _lens(camera: dict[str, Any], size: Size, scale: Size, crop: Size) -> Intrinsics:
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = camera["Intrinsics"]["ModelParameters"][
        :14
    ]
    centre = cx * scale[0] - crop[0] - 0.5, cy * scale[1] - crop[1] - 0.5
    return Intrinsics(
        *size, fx * scale[0], fy * scale[1], *centre, (k1, k2, p1, p2, k3, k4, k5, k6)
    )


def _transform(sensor: dict[str, Any]) -> Floats:
    transform = np.eye(4)
    transform[:3, :3] = np.reshape(sensor["Rt"]["Rotation"], (3, 3))
    transform[:3, 3] = sensor["Rt"]["Translation"]
    return transform
