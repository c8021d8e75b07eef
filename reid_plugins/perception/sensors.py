"""Finds the sensor for a source and gives its frames. A folder of images counts as a video."""

import functools
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..contracts.errors import ConfigError, InputError, ReidError, explain
from ..contracts.sensor import Frame, ReadOptions
from ..host.plugins import Host
from ..io.addresses import without_secrets
from ..io.files import suffix_of
from ..io.images import IMAGE_SUFFIXES, images_in, read_image
from .families import SkeletonFamilies
from .pixels import steadied

log = logging.getLogger(__name__)
_USUAL_FPS = 25


def frames_in(folder: str, fps: float | None) -> Iterator[Frame]:
    files = images_in(folder)
    if not files:
        raise InputError("the folder holds no image")
    if fps is None:
        log.warning("%s: taken as %d frames a second; --fps says otherwise", folder, _USUAL_FPS)
    for index, file in enumerate(files):
        time, colour = index / (fps or _USUAL_FPS), None
        try:
            colour = functools.partial(np.asarray, read_image(file))
        except InputError as error:
            log.warning("a frame is left out: %s", error)
        yield Frame(time=time, colour=colour)


def for_seconds(frames: Iterator[Frame], seconds: float) -> Iterator[Frame]:
    """Pass on only the first so many seconds of frames."""
    start = None
    for frame in frames:
        start = frame.time if start is None else start
        if frame.time - start >= seconds:
            return
        yield frame


def _numbered(frames: Iterator[Frame]) -> Iterator[Frame]:
    return (replace(frame, number=number) for number, frame in enumerate(frames, 1))


class Sensors:
    """Finds the sensor plugin that reads a file, a folder or an address, and guards against it."""

    def __init__(self, host: Host) -> None:
        self._host, self._reported = host, set[str]()
        specs = host.sensors.values()
        self._suffixes = {suffix for spec in specs for suffix in spec.suffixes}
        self._families = SkeletonFamilies(
            {k: v for spec in specs for k, v in spec.families.items()}
        )

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        """The frames of a recording, or of a device such as "kinect:"."""
        options = replace(options, sensor=self._families.named(options.sensor))
        if name := self._addressed(source):
            frames = self._guarded(name, source, options)
        elif not os.path.exists(source):
            raise InputError("no such file or folder")
        elif claim := self._claim(source, folder=os.path.isdir(source)):
            frames = self._guarded(*claim, options)
        elif os.path.isdir(source):
            frames = frames_in(source, options.fps)
        else:
            raise self._unreadable(source)
        return _numbered(steadied(frames, options.calibration))

    def knows_suffix(self, suffix: str) -> bool:
        """Whether images have this suffix, or a sensor lists it."""
        return suffix in self._suffixes or suffix in IMAGE_SUFFIXES

    def _unreadable(self, path: str) -> InputError:
        """Why no sensor claims a file."""
        # This says so if the file may not be read.
        with open(path, "rb") as file:
            why = "not a video or a recording, or one that was cut off" if file.read(1) else ""
        if why and suffix_of(path) in self._suffixes:
            why = "no sensor knows what it holds"
        return InputError(why or "the file is empty", "`reid plugins list` names the formats")

    def is_recording(self, path: str) -> bool:
        """Whether a sensor claims this file, or this folder as one recording."""
        return self._claim(path, folder=os.path.isdir(path)) is not None

    def is_live(self, source: str) -> bool:
        """Whether this is the address of a device or stream that has no end."""
        name = self._addressed(source)
        return name is not None and self._host.sensors[name].live

    def _addressed(self, source: str) -> str | None:
        scheme, is_address, _ = source.partition(":")
        specs = self._host.sensors.items() if is_address else ()
        return next((name for name, spec in specs if scheme in spec.schemes), None)

    def _guarded(self, name: str, source: str, options: ReadOptions) -> Iterator[Frame]:
        try:
            for frame in self._host.sensors.build(name).frames(source, options):
                for body in frame.bodies or ():
                    self._families.check(body.family)
                yield frame
        except ConfigError as error:
            raise InputError(str(error)) from None
        except (ReidError, OSError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            problem = explain(error).replace(source, without_secrets(source))
            raise InputError(f"sensor '{name}' failed: {problem}") from None

    def _claim(self, path: str, folder: bool) -> tuple[str, str] | None:
        """The sensor that reads `path`, and the recording's main file."""
        suffix = suffix_of(path)
        if not folder and suffix in IMAGE_SUFFIXES - self._suffixes:
            return None
        specs = sorted(self._host.sensors.items(), key=lambda each: each[1].any_file)
        for name, spec in specs:
            is_asked = suffix in spec.suffixes or (spec.any_file and suffix not in IMAGE_SUFFIXES)
            if spec.folders if folder else is_asked:
                try:
                    if files := self._host.sensors.build(name).claim(Path(path)):
                        return name, os.fspath(files[0])
                except Exception as error:
                    if name not in self._reported:
                        self._reported.add(name)
                        log.warning("%s: sensor '%s' failed: %s", path, name, explain(error))
        return None
