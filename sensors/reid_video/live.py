"""Cameras that go on without end, and are connected anew when they stop."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2

from reid_plugins import Frame, InputError, ReadOptions, Sensor, open_media, without_secrets

from .files import LIMITS, decoded, has_clock

log = logging.getLogger(__name__)
_TIMEOUT_SECONDS, _LONGEST_PAUSE = 10, 5.0


class _Reconnecting(Sensor):
    def connected(self, source: str, fps: float | None) -> Iterator[Frame]:
        raise NotImplementedError

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        """One that never answered is an error; one that did is waited for."""
        began, started, last, pause = time.monotonic(), time.time(), None, 0.1
        while True:
            shift = None
            try:
                for frame in self.connected(source, options.fps):
                    if shift is None:
                        shift = max(time.monotonic() - began, (last or 0) + 0.01) - frame.time
                    last = frame.time + shift
                    yield replace(frame, time=last, started=started)
            except InputError:
                if last is None:
                    raise
            if last is None:
                raise InputError("it sends no picture")
            if shift is not None:
                log.warning("%s: the camera stopped; reconnecting", without_secrets(source))
            pause = 0.1 if shift is not None else min(2 * pause, _LONGEST_PAUSE)
            time.sleep(pause)


class Stream(_Reconnecting):
    def connected(self, source: str, fps: float | None) -> Iterator[Frame]:
        import av

        settings = LIMITS | {"rtsp_transport": "tcp", "analyzeduration": "500000"}
        # What a camera sends must not be able to name a file of this machine.
        settings["protocol_whitelist"] = "http,https,tcp,tls"
        try:
            container = open_media(source, options=settings, timeout=_TIMEOUT_SECONDS)
        except av.FFmpegError as error:
            # The error's own text holds the whole address.
            raise InputError(f"cannot connect: {error.strerror}") from None
        with container:
            if container.duration and has_clock(container) and source.startswith("http"):
                raise InputError("it is a file, and no camera: download it first")
            if has_clock(container) or fps:
                yield from decoded(container, None, [], None if has_clock(container) else fps)
                return
            # Motion JPEG has no clock, but comes as it is taken.
            for frame in decoded(container, None, [], None):
                yield replace(frame, time=time.monotonic())


class Webcam(_Reconnecting):
    def connected(self, source: str, fps: float | None) -> Iterator[Frame]:
        number = source.partition(":")[2] or "0"
        if not number.isdecimal():
            raise InputError("a webcam is given by its number, as in webcam:0")
        with contextlib.ExitStack() as stack:
            device: Any = cv2.VideoCapture(int(number))
            stack.callback(device.release)
            while (read := device.read())[0]:
                colour: Any = functools.partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB)
                yield Frame(time=time.monotonic(), colour=functools.cache(colour))
