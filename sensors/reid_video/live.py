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

from .files import decoded

log = logging.getLogger(__name__)
_TIMEOUT_SECONDS, _LONGEST_PAUSE = 10, 5.0


class _Reconnecting(Sensor):
    def connected(self, source: str) -> Iterator[Frame]:
        raise NotImplementedError

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        """One that never answered is an error; one that did is waited for."""
        began, started, last, pause = time.monotonic(), time.time(), None, 0.1
        while True:
            shift = None
            try:
                for frame in self.connected(source):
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
    def connected(self, source: str) -> Iterator[Frame]:
        import av

        settings = {"rtsp_transport": "tcp", "analyzeduration": "500000"}
        try:
            container = open_media(source, options=settings, timeout=_TIMEOUT_SECONDS)
        except av.FFmpegError as error:
            # The error's own text holds the whole address.
            raise InputError(f"cannot connect: {error.strerror}") from None
        with container:
            yield from decoded(container, None, [])


class Webcam(_Reconnecting):
    def connected(self, source: str) -> Iterator[Frame]:
        number = source.partition(":")[2] or "0"
        if not number.isdecimal():
            raise InputError("a webcam is given by its number, as in webcam:0")
        with contextlib.ExitStack() as stack:
            device: Any = cv2.VideoCapture(int(number))
            stack.callback(device.release)
            while (read := device.read())[0]:
                colour: Any = functools.partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB)
                yield Frame(time=time.monotonic(), colour=functools.cache(colour))
