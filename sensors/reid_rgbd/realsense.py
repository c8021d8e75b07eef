"""RealSense recordings: ROS 1 bags, read without the SDK."""

import functools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from reid_plugins import Floats, Frame, Image, InputError, Intrinsics, ReadOptions, Rig, Sensor

from .depth_images import in_metres
from .pairing import paired
from .text import head_of

# By the names that librealsense writes: the bytes of a pixel, and the conversion to RGB.
_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUYV),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "8uc1": (1, cv2.COLOR_GRAY2RGB),
}
_SAME_CLOCK_SECONDS = 1


class Bag(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        from rosbags.rosbag1 import Reader, ReaderError

        if not head_of(Path(source), 16).startswith(b"#rosbag"):
            raise InputError("not a RealSense bag")
        try:
            with Reader(Path(source)) as reader:
                yield from _frames(reader)
        except (ReaderError, struct.error) as error:
            raise InputError(f"the bag is damaged, or was not closed: {error}") from None


@dataclass(frozen=True)
class _Picture:
    time: float
    shape: tuple[int, int]
    encoding: str
    rows: np.ndarray
    depth_unit: float

    @classmethod
    def parsed(cls, message: bytes) -> Self:
        """A `sensor_msgs/Image`, to which librealsense may add a number that ROS would refuse."""
        seconds, nanoseconds, length = struct.unpack_from("<4xIII", message)
        height, width, named = struct.unpack_from("<III", message, at := 16 + length)
        encoding, step, size = struct.unpack_from(f"<{named}sxII", message, at + 12)
        at += 21 + named
        if size != step * height or at + size > len(message):
            raise InputError("an image in the bag is damaged")
        rows = np.frombuffer(message, np.uint8, size, at).reshape(height, step)
        [unit] = struct.unpack_from("<f", message[at + size :] or bytes(4))
        time = seconds + nanoseconds / 1e9
        return cls(time, (height, width), encoding.decode(errors="replace").lower(), rows, unit)

    def pixels(self, size: int) -> np.ndarray:
        return self.rows[:, : self.shape[1] * size].reshape(*self.shape, size)

    def rgb(self) -> Image:
        size, conversion = _ENCODINGS[self.encoding]
        pixels = self.pixels(size)
        return np.asarray(
            pixels if conversion is None else cv2.cvtColor(pixels, conversion), np.uint8
        )


class _Stream:
    def __init__(self, reader: Any, images: Any) -> None:
        self._reader, self.images = reader, images
        self._topic = images.topic.removesuffix("/image/data")
        _, stored, message = next(reader.messages([images]))
        self.first = _Picture.parsed(message)
        self.clock = self.first.time - stored / 1e9
        """The sensor's clock, less the bag's."""
        self.interval = 1 / max(1, struct.unpack_from("<I", self._raw(f"{self._topic}/info$"))[0])
        about = self._message(f"{self._topic}/info/camera_info", "sensor_msgs/msg/CameraInfo")
        terms = (
            tuple(about.D.tolist()) if "Brown" in about.distortion_model and any(about.D) else ()
        )
        fx, _, cx, _, fy, cy, *_ = about.K.tolist()
        self.lens = Intrinsics(about.width, about.height, fx, fy, cx, cy, terms)

    def from_reference(self) -> Floats:
        """The transform into this camera's frame from the device's."""
        pose = self._message(f"{self._topic}/tf/", "geometry_msgs/msg/Transform")
        axis = np.array([pose.rotation.x, pose.rotation.y, pose.rotation.z])
        angle = 2 * np.arctan2(length := np.linalg.norm(axis), pose.rotation.w)
        transform = np.eye(4)
        transform[:3, :3] = cv2.Rodrigues(axis * angle / max(length, 1e-12))[0]
        transform[:3, 3] = pose.translation.x, pose.translation.y, pose.translation.z
        return transform

    def depth_unit(self) -> float:
        option = f"{self._topic.rpartition('/')[0]}/option/Depth[ _]Units/value"
        return self.first.depth_unit or float(struct.unpack_from("<f", self._raw(option))[0])

    def _message(self, topic: str, kind: str) -> Any:
        return _ros_types().deserialize_ros1(self._raw(topic), kind)

    def _raw(self, topic: str) -> bytes:
        found = [each for each in self._reader.connections if re.match(topic, each.topic)]
        if not found:
            raise InputError(f"the bag has no topic {topic.rstrip('$')}")
        return bytes(next(self._reader.messages(found))[2])


@functools.cache
def _ros_types() -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC)


def _stream(reader: Any, name: str) -> _Stream | None:
    form = rf"/device_\d+/sensor_\d+/{name}_\d+/image/data"
    found = (
        each for each in reader.connections if re.fullmatch(form, each.topic) and each.msgcount
    )
    return next((_Stream(reader, each) for each in found), None)


def _frames(reader: Any) -> Iterator[Frame]:
    if not (depth := _stream(reader, "Depth")):
        raise InputError("the bag has no depth stream as a RealSense records it")
    rig, unit, tolerance, lag = Rig(depth.lens), depth.depth_unit(), 0.0, 0.0
    if colour := _stream(reader, "Color"):
        if colour.first.encoding not in _ENCODINGS:
            raise InputError(f"its colour is {colour.first.encoding}: record it as RGB8 or YUYV")
        to_colour = colour.from_reference() @ np.linalg.inv(depth.from_reference())
        rig, tolerance = (
            Rig(depth.lens, colour.lens, to_colour),
            min(depth.interval, colour.interval),
        )
        lag = colour.clock - depth.clock
    # Where the two sensors keep different clocks, only the bag's own relates them.
    lag *= abs(lag) > _SAME_CLOCK_SECONDS
    images = (
        (picture.time - (0 if is_depth else lag), is_depth, picture)
        for topic, _, message in reader.messages([s.images for s in (depth, colour) if s])
        for picture, is_depth in [(_Picture.parsed(message), topic is depth.images)]
    )
    for time, levels, picture in paired(images, tolerance):
        if levels.shape != (depth.lens.height, depth.lens.width):
            raise InputError("the depth images are not of the size that their intrinsics state")
        metres = in_metres(levels.pixels(2).view("<u2")[..., 0], 1 / unit)
        yield Frame(time=time, colour=picture.rgb if picture else None, depth=metres, rig=rig)
