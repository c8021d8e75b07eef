"""Frames as an Azure Kinect recording, with the JSON that `offline_processor` would add."""

import json
import struct
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from reid_plugins import Body, ConfigError, Frame, Intrinsics, replacing, write_private

from . import room

_ARM = ("CLAVICLE", "SHOULDER", "ELBOW", "WRIST", "HAND", "HANDTIP", "THUMB")
_GROUPS = _ARM, ("HIP", "KNEE", "ANKLE", "FOOT"), ("EYE", "EAR")
_SIDED = [[f"{joint}_{side}" for side in ("LEFT", "RIGHT") for joint in group] for group in _GROUPS]
_JOINTS = ["PELVIS", "SPINE_NAVEL", "SPINE_CHEST", "NECK", *_SIDED[0], *_SIDED[1], "HEAD", "NOSE"]
_JOINTS += _SIDED[2]
_START_MICROSECONDS = 200_000
_TRACKS = ("COLOR", b"MJPG", room.COLOUR_LENS), ("DEPTH", b"b16g", room.DEPTH_LENS)


def write_recording(frames: Iterable[Frame], fps: int, path: Path) -> None:
    if fps not in (5, 15, 30):
        raise ConfigError("an Azure Kinect records at 5, 15 or 30 fps")
    with replacing(path) as partial:
        skeletons = _write_images(frames, fps, partial)
        _name_the_codecs(partial)
    if skeletons:
        whole: dict[str, Any] = {"bone_list": [], "frames": skeletons, "joint_names": _JOINTS}
        whole |= {"k4abt_sdk_version": "simulated", "source_file": path.name}
        write_private(path.with_suffix(".json"), json.dumps(whole).encode())


def _write_images(frames: Iterable[Frame], fps: int, path: Path) -> list[dict[str, Any]]:
    """Gives each frame's entry for the JSON."""
    skeletons = []
    options = {"allow_raw_vfw": "1", "write_crc32": "0"}
    with av.open(str(path.absolute()), "w", "matroska", options) as container:
        # The SDK reads only the first tag of the file, and of each track.
        container.metadata["K4A_START_OFFSET_NS"] = str(1000 * _START_MICROSECONDS)
        tracks = [_track(container, title, lens, fps) for title, _, lens in _TRACKS]
        tracks[0].metadata["K4A_COLOR_MODE"] = "MJPG_720P"
        tracks[1].metadata["K4A_DEPTH_MODE"] = "NFOV_UNBINNED"
        container.add_attachment("calibration.json", "application/octet-stream", _calibration())
        for number, frame in enumerate(frames):
            assert frame.colour
            assert frame.depth is not None
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(frame.colour(), cv2.COLOR_RGB2BGR))[1]
            images = jpeg, (frame.depth * 1000 + 0.5).astype(">u2")
            for track, image in zip(tracks, images, strict=True):
                packet = av.Packet(image.tobytes())
                packet.stream, packet.time_base, packet.is_keyframe = track, Fraction(1, fps), True
                packet.pts = packet.dts = number
                container.mux(packet)
            if frame.bodies is not None:
                time = _START_MICROSECONDS + round(1e6 * number / fps)
                bodies = [_body(body) for body in frame.bodies]
                about = {"frame_id": number, "num_bodies": len(bodies), "timestamp_usec": time}
                skeletons.append({"bodies": bodies} | about)
    return skeletons


def _track(container: Any, title: str, lens: Intrinsics, fps: int) -> Any:
    """Declared as raw video: that makes FFmpeg write the Windows header that the SDK insists on."""
    track = container.add_stream("rawvideo", fps, width=lens.width, height=lens.height)
    track.codec_context.pix_fmt, track.metadata["title"] = "gray16be", title
    return track


def _name_the_codecs(path: Path) -> None:
    """PyAV leaves the codec out of those headers."""
    with path.open("r+b") as file:
        head = file.read(4096)
        for _, fourcc, lens in _TRACKS:
            file.seek(head.index(struct.pack("<ii", 40, lens.width)) + 8)
            file.write(struct.pack("<ihh4s", lens.height, 1, 16, fourcc))


def _body(body: Body) -> dict[str, Any]:
    ours = [name.lower().replace("spine_navel", "spine").replace("spine_", "") for name in _JOINTS]
    positions = body.positions[[body.joints.index(name) for name in ours]] * 1000
    return {
        "body_id": int(body.id),
        "joint_orientations": [[1, 0, 0, 0]] * len(_JOINTS),
        "joint_positions": positions.round(2).tolist(),
    }


def _calibration() -> bytes:
    def pose(shift: Iterable[float]) -> dict[str, Any]:
        return {"Rotation": np.eye(3).ravel().tolist(), "Translation": list(map(float, shift))}

    def camera(purpose: str, place: str, lens: Intrinsics, full: tuple[int, int]) -> dict[str, Any]:
        crop = (192, 180) if lens is room.DEPTH_LENS else (0, 120)
        centre = np.add((lens.cx + 0.5, lens.cy + 0.5), crop) / full
        parameters = [*centre, *np.divide((lens.fx, lens.fy), full), *[0.0] * 10]
        return {
            "Intrinsics": {
                "ModelParameterCount": 14,
                "ModelParameters": parameters,
                "ModelType": "CALIBRATION_LensDistortionModelBrownConrady",
            },
            "Location": f"CALIBRATION_CameraLocation{place}",
            "Purpose": f"CALIBRATION_CameraPurpose{purpose}",
            "MetricRadius": 1.74,
            "Rt": pose(room.BASELINE * (lens is room.COLOUR_LENS)),
            "SensorWidth": 1024 if lens is room.DEPTH_LENS else 4096,
            "SensorHeight": 1024 if lens is room.DEPTH_LENS else 3072,
        }

    inertial = [
        {
            "BiasTemperatureModel": [0] * 12,
            "MixingMatrixTemperatureModel": np.kron(np.eye(3).ravel(), [1, 0, 0, 0]).tolist(),
            "Noise": [0] * 6,
            "BiasUncertainty": [0] * 3,
            "SecondOrderScaling": [0] * 9,
            "Rt": pose((0, 0, 0)),
            "SensorType": f"CALIBRATION_InertialSensorType_{kind}",
            "TemperatureC": 0,
        }
        for kind in ("Gyro", "Accelerometer")
    ]
    cameras = [
        camera("Depth", "D0", room.DEPTH_LENS, (1024, 1024)),
        camera("PhotoVideo", "PV0", room.COLOUR_LENS, (1280, 960)),
    ]
    whole = {"CalibrationInformation": {"Cameras": cameras, "InertialSensors": inertial}}
    return json.dumps(whole).encode()
