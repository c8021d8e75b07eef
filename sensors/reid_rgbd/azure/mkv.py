"""Recordings, read without the SDK, one capture at a time."""

import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reid_plugins import Frame, InputError, ReadOptions, Sensor, creation_time, open_media

from ..depth_images import in_metres
from ..families import AZURE
from ..pairing import paired
from ..text import head_of
from .calibration import parse_calibration
from .colour import decode_colour
from .skeleton_json import is_skeleton_json, skeletons_in, wraps_between

log = logging.getLogger(__name__)
_LOOK_AHEAD, _LONGEST_INTERVAL = 2000, 20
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
    pending, shift = next(skeletons, None), None
    for frame in frames:
        # The device's clock may have run for hours before the recording began.
        shift = wraps_between(pending[0], frame.time) if pending and shift is None else shift
        now = frame.time - (shift or 0)
        # Half a frame at the highest rate.
        while pending and pending[0] < now - 1 / 60:
            pending = next(skeletons, None)
        is_now = pending is not None and pending[0] <= now + 1 / 60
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
    if not all(each.codec_context for each in (depth, colour or depth)):
        raise InputError("the recording is damaged: a track has no known format")
    width, height = depth.codec_context.width, depth.codec_context.height
    colour_size: Any = colour and (colour.codec_context.width, colour.codec_context.height)
    calibration = parse_calibration(raw[0], (width, height), colour_size)
    tags = container.metadata
    offset, delay = (int(tags.get(f"K4A_{n}_NS", 0)) / 1e9 for n in ("START_OFFSET", "DEPTH_DELAY"))
    started = creation_time(container)
    wanted = [tracks[name] for name in ("DEPTH", "COLOR", "IMU") if name in tracks]
    packets, tick = _with_tick((p for p in container.demux(wanted) if p.pts is not None), depth)
    acceleration, time = np.zeros(3), 0.0

    def images() -> Iterator[tuple[float, bool, Any]]:
        for packet in packets:
            if packet.stream.index == depth.index:
                if packet.size == 2 * width * height:
                    yield packet.pts * tick - delay, True, packet
            elif colour and packet.stream.index == colour.index:
                yield packet.pts * tick, False, packet
            elif packet.size >= _IMU_SAMPLE.itemsize:
                felt = np.frombuffer(packet, _IMU_SAMPLE, 1)["acceleration"][0]
                acceleration[:] += (felt - acceleration) * (0.05 if acceleration.any() else 1)

    half_a_frame = 0.5 / np.clip(float(depth.average_rate or 30), 5, 30)
    for time, levels, picture in paired(images(), half_a_frame):
        yield Frame(
            time=offset + time + delay,
            colour=None
            if picture is None
            else functools.partial(decode_colour, picture, colour_size),
            depth=in_metres(np.frombuffer(levels, ">u2").reshape(height, width)),
            rig=calibration.rig,
            up=calibration.up(acceleration),
            started=started,
        )
    if _is_cut_short(path):
        log.warning("%s: cut short; the first %.1f s are used", path, time)


def _with_tick(packets: Iterator[Any], depth: Any) -> tuple[Iterator[Any], float]:
    """The packets, and the seconds that their times count.

    A killed `k4arecorder` leaves out the time scale. FFmpeg then takes its microseconds for
    Matroska's usual milliseconds, which shows as depth images that are half a minute apart.
    """
    head, times = [], list[float]()
    for packet in itertools.islice(packets, _LOOK_AHEAD):
        head.append(packet)
        times += [float(packet.pts * depth.time_base)] * (packet.stream.index == depth.index)
        if len(times) == 2:
            break
    is_unscaled = len(times) == 2 and times[1] - times[0] > _LONGEST_INTERVAL
    return itertools.chain(head, packets), float(depth.time_base) / (1000 if is_unscaled else 1)


def _is_cut_short(path: Path) -> bool:
    """A finished Matroska file states its length, just after the id of its segment."""
    with path.open("rb") as file:
        head = file.read(256)
    at = head.find(b"\x18\x53\x80\x67") + 4
    length = 9 - head[at].bit_length()
    stated = int.from_bytes(head[at : at + length]) - (1 << 7 * length)
    return not 0 < stated <= path.stat().st_size - at - length
