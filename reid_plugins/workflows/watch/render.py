"""Renders a video with each person's box and identity, in that person's own colour."""

import colorsys
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...contracts.arrays import Floats
from ...contracts.errors import ConfigError
from ...contracts.sensor import Frame
from ...io.files import FilePath
from ...io.names import is_anonymous_name
from ...io.outputs import WRITER_MARK
from ...io.tracks import Row, WaitingRows

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
# Steps of the golden ratio keep any number of hues well apart.
_HUE_STEP, _NOBODY = 0.618034, (200, 200, 200)
Box = tuple[str, Floats, str | None]
"""A track, its left, top, right and bottom, and its person."""


def container_of(path: FilePath) -> str:
    if not (kind := _CONTAINERS.get(os.path.splitext(path)[1].lower())):
        raise ConfigError(f"{os.fspath(path)}: a video ends in {', '.join(_CONTAINERS)}")
    return kind


class Palette(dict[str, tuple[float, ...]]):
    """Each person's colour, in all the videos of one run."""

    def __missing__(self, person: str) -> tuple[float, ...]:
        hue, saturation = len(self) * _HUE_STEP % 1, (0.75, 0.45)[len(self) // 8 % 2]
        self[person] = tuple(255 * each for each in colorsys.hsv_to_rgb(hue, saturation, 1))
        return self[person]


class Renderer:
    """Draws frames as they come."""

    def __init__(self, path: FilePath, palette: Palette) -> None:
        import av

        self._palette = palette
        kind = container_of(path)
        self._container = av.open(os.path.abspath(path), "w", kind)
        self._container.metadata["comment"] = WRITER_MARK
        self._stream: Any = None
        self._start, self._stamp = 0.0, -1
        # AVI stores every tick of its clock.
        self._tick = Fraction(1, 60 if kind == "avi" else 1000)

    def add(self, frame: Frame, boxes: Iterable[Box]) -> None:
        import av

        if not frame.colour:
            return
        picture = frame.colour().copy()
        for track, box, person in boxes:
            # The whole of an anonymous id is wider than several people.
            label = person.partition("-")[2] if person and is_anonymous_name(person) else person
            _draw(picture, box, label or f"#{track}", self._palette[person] if person else _NOBODY)
        if self._stream is None:
            self._stream = self._container.add_stream("h264", options={"preset": "veryfast"})
            codec = self._stream.codec_context
            codec.height, codec.width = (side // 2 * 2 for side in picture.shape[:2])
            codec.thread_type = "AUTO"
            self._stream.time_base = codec.time_base = self._tick
            self._start = frame.time
        # OpenCV converts colours several times as fast as FFmpeg does.
        even = picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2]
        planes = np.asarray(cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420), np.uint8)
        encoded = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._stamp = max(self._stamp + 1, round((frame.time - self._start) / self._tick))
        encoded.pts, encoded.time_base = self._stamp, self._tick
        self._container.mux(self._stream.encode(encoded))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()


class FinalRenderer:
    """Reads a recording again as it is closed, to show each person as finally decided."""

    def __init__(
        self,
        path: Path,
        palette: Palette,
        frames: Callable[[], Iterator[Frame]],
        person_in: Callable[[Row], str | None],
    ) -> None:
        self._video, self._frames, self._person_in = Renderer(path, palette), frames, person_in
        self.rows, self.last_frame = WaitingRows(path.parent), 0

    def close(self) -> None:
        rows = (row for _, row in self.rows)
        row = next(rows, None)
        try:
            for frame in (
                itertools.islice(self._frames(), self.last_frame) if self.last_frame else ()
            ):
                boxes: list[Box] = []
                while row and row.frame <= frame.number:
                    if (person := self._person_in(row)) is not None:
                        corners = np.cumsum(np.reshape(row.box, (2, 2)), axis=0)
                        corners = (corners * (frame.pixel_aspect, 1)).ravel()
                        boxes.append((row.track, corners, person))
                    row = next(rows, None)
                self._video.add(frame, boxes)
        finally:
            self._video.close()


def _draw(picture: np.ndarray, box: Floats, label: str, colour: tuple[float, ...]) -> None:
    left, top, right, bottom = box.round().astype(int).tolist()
    size, weight = max(0.4, len(picture) / 1400), max(1, round(len(picture) / 700))
    (width, height), drop = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, weight + 1)
    left, top = max(0, min(left, picture.shape[1] - width - 4)), max(top, height + drop + 2)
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
