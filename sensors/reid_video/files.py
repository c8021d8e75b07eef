"""Video files, with their own clock and rotation."""

import functools
import logging
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from reid_plugins import Frame, Image, InputError, ReadOptions, Sensor, creation_time, open_media

log = logging.getLogger(__name__)
_MOST_PIXELS = 8192 * 4320
# Playlists are left out: one would make FFmpeg open other files.
_CONTAINERS = "mov,avi,matroska,mpeg,mpegts,asf,flv,h264,hevc,m4v,mpegvideo"


class VideoFile(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        import av

        settings = {"format_whitelist": _CONTAINERS}
        try:
            container = open_media(os.path.abspath(source), options=settings)
        except av.FFmpegError:
            raise InputError("not a video, or one that was cut off before its index") from None
        with container:
            count, damage = 0, list[str]()
            for frame in decoded(container, creation_time(container), damage):
                count += 1
                yield frame
            if not count:
                raise InputError("no frame of the video can be decoded")
            expected = (container.duration or 0) / 1e6
            if damage or frame.time < 0.9 * expected - 1:
                log.warning("%s: damaged or cut short; %d frames are used", source, count)


def decoded(container: Any, started: float | None, damage: list[str]) -> Iterator[Frame]:
    """Times start at zero and always rise. `damage` hears of what cannot be read."""
    import av

    if not container.streams.video:
        raise InputError("it holds no picture")
    stream = container.streams.video[0]
    if (codec := stream.codec_context) is None or codec.width * codec.height > _MOST_PIXELS:
        raise InputError("its codec is unknown, or its pictures are larger than 8K")
    step, time, stamp = 1 / float(stream.guessed_rate or 25), 0.0, None
    try:
        for packet in container.demux(stream):
            try:
                pictures = packet.decode()
            except av.FFmpegError as error:
                damage[:] = [str(error.strerror)]
                continue
            for picture in pictures:
                own = (stamp or 0) + step if picture.time is None else picture.time
                time += 0 if stamp is None else own - stamp if own > stamp else step
                stamp = own
                colour = functools.cache(functools.partial(_upright, picture))
                yield Frame(time=time, colour=colour, started=started)
    except av.FFmpegError as error:
        damage[:] = [str(error.strerror)]


def _upright(picture: Any) -> Image:
    pixels = picture.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(pixels, round(picture.rotation / 90)))
