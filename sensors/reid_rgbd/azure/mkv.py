"""Recordings, read without the SDK, one capture at a time."""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reid_plugins import Frame, InputError, ReadOptions, Sensor, creation_time, open_media

from ..depth_images import in_metres
from ..families import AZURE
from ..text import head_of
from .calibration import parse_calibration
from .colour import decode_colour
from .skeleton_json import is_skeleton_json, skeletons_in

log = logging.getLogger(__name__)
_IMU_SAMPLE = np.dtype([("time", "<u8"), ("acceleration", "<f4", 3), ("gyroscope", "V20")])


class Recording(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        if path.suffix.lower() == ".json":
            if not is_skeleton_json(path):
                return []
            videos = [p for p in _beside(path, ".mkv") if path in self.claim(p)]
            return [*videos[:1], path]
        if b"b16g" not in head_of(path, 65536):
            return []
        # Named like the recording, or starting like it where that leaves no doubt.
        named = [p for p in _beside(path, ".json") if p.stem in (path.stem, path.name)]
        starts = tuple(path.stem + mark for mark in "._-")
        rivals = {p.stem for p in _beside(path, ".mkv") if p.stem.startswith(starts)}
        near = [p for p in _beside(path, ".json") if p.name.startswith(starts) and not rivals]
        return [path, *[each for each in named or near if named or is_skeleton_json(each)][:1]]

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        main, *beside = self.claim(Path(source))
        floor = AZURE.floor(options.floor)
        if main.suffix.lower() == ".json":
            return (Frame(time=t, bodies=bodies, floor=floor) for t, bodies in skeletons_in(main))
        frames = (replace(frame, floor=floor) for frame in _captures(main))
        return _with_skeletons(frames, beside[0]) if beside else frames


def _beside(path: Path, suffix: str) -> list[Path]:
    return sorted(
        p for p in path.parent.iterdir() if p.suffix.lower() == suffix and p.name[0] != "."
    )


def _with_skeletons(frames: Iterator[Frame], path: Path) -> Iterator[Frame]:
    skeletons, joined = skeletons_in(path), 0
    pending = next(skeletons, None)
    for frame in frames:
        # Half a frame at the highest rate.
        while pending and pending[0] < frame.time - 1 / 60:
            pending = next(skeletons, None)
        is_now = pending is not None and pending[0] <= frame.time + 1 / 60
        joined += is_now
        yield replace(frame, bodies=pending[1] if pending and is_now else [])
    if not joined:
        raise InputError(f"no time in {path.name} is one of this recording's: is it another's?")


def _captures(path: Path) -> Iterator[Frame]:
    import av

    try:
        with open_media(str(path.absolute()), format="matroska") as container:
            yield from _paired(container, path)
    except av.FFmpegError as error:
        raise InputError(f"the recording is damaged: {error.strerror}") from None


def _paired(container: Any, path: Path) -> Iterator[Frame]:
    tracks = {stream.metadata.get("title"): stream for stream in container.streams}
    raw = [s.data for s in container.streams if s.metadata.get("filename") == "calibration.json"]
    if "DEPTH" not in tracks or not raw:
        raise InputError(f"the recording has no {'DEPTH track' if raw else 'calibration.json'}")
    depth, colour = tracks["DEPTH"], tracks.get("COLOR")
    width, height = depth.codec_context.width, depth.codec_context.height
    colour_size: Any = colour and (colour.codec_context.width, colour.codec_context.height)
    calibration = parse_calibration(raw[0], (width, height), colour_size)
    tags = container.metadata
    offset, delay = (int(tags.get(f"K4A_{n}_NS", 0)) / 1e9 for n in ("START_OFFSET", "DEPTH_DELAY"))
    started = creation_time(container)
    half_a_frame = 0.5 / float(depth.average_rate or 30)
    pictures: list[tuple[float, Any]] = []
    waiting: list[tuple[float, Any]] = []
    acceleration, last = np.zeros(3), 0.0

    def frame(time: float, packet: Any) -> Frame:
        near = [each for then, each in pictures if abs(time - delay - then) <= half_a_frame]
        levels = np.frombuffer(packet, ">u2").reshape(height, width)
        return Frame(
            time=offset + time,
            colour=functools.partial(decode_colour, near[-1], colour_size) if near else None,
            depth=in_metres(levels),
            rig=calibration.rig,
            up=calibration.up(acceleration),
            started=started,
        )

    for packet in container.demux([tracks[n] for n in ("DEPTH", "COLOR", "IMU") if n in tracks]):
        if packet.pts is None:
            continue
        time = float(packet.pts * packet.time_base)
        last = max(last, time)
        if packet.stream.index == depth.index:
            if packet.size == 2 * width * height:
                waiting.append((time, packet))
        elif colour and packet.stream.index == colour.index:
            pictures = [*pictures[-4:], (time, packet)]
        elif packet.size >= _IMU_SAMPLE.itemsize:
            felt = np.frombuffer(packet, _IMU_SAMPLE, 1)["acceleration"][0]
            acceleration += (felt - acceleration) * (0.05 if acceleration.any() else 1)
        # A depth image waits until its colour image can no longer come.
        while waiting and (last > waiting[0][0] - delay + half_a_frame or len(waiting) > 3):
            yield frame(*waiting.pop(0))
    yield from (frame(*each) for each in waiting)
    if _is_cut_short(path):
        log.warning("%s: cut short; the first %.1f s are used", path, last)


def _is_cut_short(path: Path) -> bool:
    """A finished Matroska file states its length, just after the id of its segment."""
    with path.open("rb") as file:
        head = file.read(256)
    at = head.find(b"\x18\x53\x80\x67") + 4
    length = 9 - head[at].bit_length()
    stated = int.from_bytes(head[at : at + length]) - (1 << 7 * length)
    return not 0 < stated <= path.stat().st_size - at - length
