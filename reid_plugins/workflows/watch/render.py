"""Renders a video with each person's box and identity."""

import colorsys
import os
import zlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import cv2
import numpy as np

from ...contracts.errors import ConfigError
from ...contracts.sensor import Frame
from ...io.files import FilePath
from ...io.outputs import WRITER_MARK
from ...perception.appearance import Appearance

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}


def container_of(path: FilePath) -> str:
    if not (kind := _CONTAINERS.get(os.path.splitext(path)[1].lower())):
        raise ConfigError(f"{os.fspath(path)}: a video ends in {', '.join(_CONTAINERS)}")
    return kind


class Renderer:
    def __init__(self, path: FilePath) -> None:
        import av

        kind = container_of(path)
        self._container = av.open(os.path.abspath(path), "w", kind)
        self._container.metadata["comment"] = WRITER_MARK
        self._stream: Any = None
        self._start, self._stamp = 0.0, -1
        # AVI stores every tick of its clock.
        self._tick = Fraction(1, 60 if kind == "avi" else 1000)

    def add(
        self, frame: Frame, appearances: Sequence[Appearance], identities: Mapping[str, str | None]
    ) -> None:
        import av

        if not frame.colour:
            return
        picture = frame.colour().copy()
        for seen in appearances:
            if seen.box is not None:
                _draw(picture, seen.box, identities.get(seen.track) or f"#{seen.track}")
        if self._stream is None:
            self._stream = self._container.add_stream("h264", options={"preset": "veryfast"})
            codec = self._stream.codec_context
            codec.height, codec.width = (side // 2 * 2 for side in picture.shape[:2])
            self._stream.time_base = codec.time_base = self._tick
            self._start = frame.time
        encoded = av.VideoFrame.from_ndarray(picture, "rgb24")
        self._stamp = max(self._stamp + 1, round((frame.time - self._start) / self._tick))
        encoded.pts, encoded.time_base = self._stamp, self._tick
        self._container.mux(self._stream.encode(encoded))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()


def _draw(picture: np.ndarray, box: np.ndarray, label: str) -> None:
    colour = [
        255 * each for each in colorsys.hsv_to_rgb(zlib.crc32(label.encode()) % 997 / 997, 0.6, 1)
    ]
    left, top, right, bottom = box.round().astype(int).tolist()
    size, weight = max(0.4, len(picture) / 1400), max(1, round(len(picture) / 700))
    (width, height), drop = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, weight + 1)
    top = max(top, height + drop + 2)
    cv2.rectangle(picture, (left, top - height - drop - 2), (left + width + 4, top), colour, -1)
    cv2.putText(
        picture,
        label,
        (left + 2, top - drop),
        cv2.FONT_HERSHEY_SIMPLEX,
        size,
        (0, 0, 0),
        weight,
        cv2.LINE_AA,
    )
