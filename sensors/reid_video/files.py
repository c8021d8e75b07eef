"""Video files of any kind that FFmpeg reads, with their own clock and rotation."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from reid_plugins import (
    Frame,
    Image,
    InputError,
    ReadOptions,
    Sensor,
    creation_time,
    is_image,
    open_media,
)

log = logging.getLogger(__name__)
LIMITS = {"max_pixels": str(8192 * 4352)}
"""FFmpeg's options that keep a decoder from larger pictures than 8K."""
_USUAL_FPS = 25


class VideoFile(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        # A pipe can be read only once.
        return [path] if not path.is_file() or _is_video(path, path.stat()[1:]) else []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        with _opened(source) as container:
            fps = None if has_clock(container) else options.fps or _USUAL_FPS
            if fps and not options.fps:
                stated = _video_of(container).codec_context.framerate
                hint = (
                    f", though its header says {float(stated):g}"
                    if stated and stated != fps
                    else ""
                )
                log.warning(
                    "%s: taken as %d frames a second%s; --fps says otherwise", source, fps, hint
                )
            count, damage = 0, list[str]()
            for frame in decoded(container, creation_time(container), damage, fps):
                count += 1
                yield frame
            if not count:
                raise InputError("no frame of the video can be decoded, or they are larger than 8K")
            expected = 0 if fps else (container.duration or 0) / 1e6
            if damage or frame.time < 0.9 * expected - 1:
                log.warning("%s: damaged or cut short; %d frames are used", source, count)


@contextlib.contextmanager
def _opened(path: str | Path) -> Iterator[Any]:
    """FFmpeg gets the bytes alone: no name to guess by, no way to open what a playlist names."""
    import av

    with open(path, "rb", buffering=0) as file:
        methods = ("read", "seek", "tell") if file.seekable() else ("read",)
        nameless = SimpleNamespace(**{name: _as_in_c(getattr(file, name)) for name in methods})
        try:
            container = open_media(nameless, options=LIMITS | {"protocol_whitelist": "none"})
        except av.FFmpegError:
            raise InputError("not a video, or one that was cut off before its index") from None
        with container:
            yield container


def _as_in_c(method: Any) -> Any:
    """A damaged file makes FFmpeg seek anywhere, and PyAV would print what that raises."""

    def call(*arguments: int) -> Any:
        try:
            return method(*arguments)
        except OSError:
            if method.__name__ == "read":
                raise
            return -1

    return call


@functools.lru_cache(64)
def _is_video(path: Path, _version: object) -> bool:
    import av

    try:
        with _opened(path) as container:
            # FFmpeg reads a photo too, as one frame.
            packets = (each for each in container.demux(_video_of(container)) if each.size)
            return not is_image(path) or len(list(itertools.islice(packets, 2))) > 1
    except (InputError, OSError, av.FFmpegError):
        return False


def has_clock(container: Any) -> bool:
    import av

    is_bare = container.format.flags & av.format.Flags.no_timestamps.value
    return not (is_bare or container.format.name.endswith("pipe"))


def _video_of(container: Any) -> Any:
    """The first stream of pictures that is no cover picture."""
    for stream in container.streams.video:
        if not stream.disposition & stream.disposition.attached_pic:
            if stream.codec_context is None:
                break
            return stream
    raise InputError("it holds no picture in a known codec")


def decoded(
    container: Any, started: float | None, damage: list[str], fps: float | None
) -> Iterator[Frame]:
    """Times start at zero and always rise, at `fps` if given. `damage` hears of what is lost."""
    import av

    stream = _video_of(container)
    stream.codec_context.options = dict(LIMITS)
    step, time, stamp = 1 / float(fps or stream.guessed_rate or _USUAL_FPS), 0.0, None
    size: tuple[int, int] | None = None
    try:
        for packet in container.demux(stream):
            try:
                pictures = packet.decode()
            except av.FFmpegError as error:
                damage[:] = [str(error.strerror)]
                continue
            for picture in pictures:
                own = (stamp or 0) + step if fps or picture.time is None else picture.time
                time += 0 if stamp is None else own - stamp if own > stamp else step
                stamp, turns = own, round(picture.rotation / 90)
                aspect = float(stream.sample_aspect_ratio or 1) ** (-1 if turns % 2 else 1)
                colour = functools.cache(functools.partial(_upright, picture, turns))
                before, size = size, (picture.width, picture.height)
                yield Frame(
                    time=time,
                    colour=colour,
                    started=started,
                    pixel_aspect=aspect,
                    is_resized=before not in (None, size),
                )
    except av.FFmpegError as error:
        # A bare stream has no end of its own, and just stops.
        damage += [] if fps else [str(error.strerror)]


def _upright(picture: Any, turns: int) -> Image:
    return np.ascontiguousarray(np.rot90(picture.to_ndarray(format="rgb24"), turns))
