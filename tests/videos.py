"""Drawn people who cross a fixed scene, with their true boxes."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from helpers import crop
from reid_plugins import Feed

WIDTH, HEIGHT, FPS = 320, 200, 10
SCENE = cv2.resize(
    np.random.default_rng(0).integers(100, 160, (25, 60, 3), np.uint8),
    (480, HEIGHT),
    interpolation=cv2.INTER_NEAREST,
)


def crossing(person, start, row=40, leftwards=False):
    """For five seconds from `start`; gives the left edge at a time, if in the picture."""

    def left_at(time):
        share = (time - start) / 5
        return round(4 + 275 * (1 - share if leftwards else share)) if 0 <= share <= 1 else None

    return person, row, left_at


def pictures(seconds, *walks, pan=0):
    for number in range(round(seconds * FPS)):
        picture = SCENE[:, pan * number :][:, :WIDTH].copy()
        for person, row, left_at in walks:
            if (left := left_at(number / FPS)) is not None:
                picture[row : row + 90, left : left + 34] = cv2.resize(
                    crop(person)[4:124, 10:46], (34, 90)
                )
        yield picture


def write_boxes(path, seconds, *walks):
    path.write_text(
        "".join(
            f"{number + 1},-1,{left},{row},34,90,0.9\n"
            for number in range(round(seconds * FPS))
            for _, row, left_at in walks
            if (left := left_at(number / FPS)) is not None
        )
    )
    return f"mot:{path}"


def write_video(path, frames, times=None, **metadata):
    with av.open(str(path), "w") as container:
        container.metadata.update(metadata)
        stream = container.add_stream(
            "h264", FPS, options={"crf": "14", "preset": "ultrafast", "g": "10"}
        )
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, picture in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = (
                times[number] if times else number * 1000 // FPS,
                Fraction(1, 1000),
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def feed(name, seconds, *walks, **options):
    video = write_video(Path(f"{name}.mp4"), pictures(seconds, *walks))
    return Feed(video, detector=write_boxes(Path(f"{name}.txt"), seconds, *walks), **options)


def scene(crops, size=(480, 640), height=240):
    """People side by side before a plain wall, and their boxes."""
    picture, boxes = np.full((*size, 3), 170, np.uint8), []
    picture[size[0] * 2 // 3 :] = 125
    for number, pixels in enumerate(crops, 1):
        width = round(pixels.shape[1] * height / len(pixels))
        left, top = size[1] * number // (len(crops) + 1) - width // 2, (size[0] - height) // 2
        picture[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
        boxes.append((left, top, left + width, top + height))
    return picture, np.array(boxes, float)
