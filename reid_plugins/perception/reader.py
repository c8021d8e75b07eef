"""Turns a source of any kind into observations of the people in it."""

import logging
import os
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from ..contracts.dataset import Source
from ..contracts.errors import (
    ConfigError,
    InputError,
    ReidError,
    input_error,
    unknown_name,
)
from ..contracts.hooks import MODALITIES
from ..contracts.observation import Observation
from ..contracts.rgbd import Rgbd
from ..contracts.sensor import Frame, ReadOptions
from ..contracts.skeleton import Skeleton
from ..contracts.template_set import TemplateSet
from ..host.config import Config
from ..host.plugins import Host
from ..io.addresses import without_secrets
from ..io.files import list_folder, suffix_of
from ..io.images import IMAGE_SUFFIXES, ImageSequence, images_in, is_image
from ..io.landmarks import SUFFIX as LANDMARKS
from ..io.output_checks import Outputs, check_outputs
from .annotators import Annotators
from .detectors import Detectors
from .in_memory import from_pictures, from_rgbd, segmented
from .sensors import Sensors, for_seconds
from .stills import Original, PersonCropper, only_one
from .tracking import TrackedFrame, Tracking
from .tracklets import observe_one

log = logging.getLogger(__name__)
_LIVE_SECONDS = 8


def _pass_over(path: str) -> None:
    log.warning("%s: passed over, not an image or a recording", path)


def _at_most(frames: Iterator[Frame], count: int) -> Iterator[Frame]:
    for frame in frames:
        if frame.number > count:
            raise InputError(f"over the limit of {count} frames: send a shorter clip")
        yield frame


def label_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return without_secrets(os.fspath(source))
    return source.source if isinstance(source, Observation | TemplateSet) else "array"


class Reader(Sensors):
    """Turns any source into observations: pictures, arrays, recordings or live devices.

    `detector` replaces the config's. It also gives a recording's `frames`, and can `follow` them.
    """

    def __init__(
        self, host: Host, detector: str | None = None, config: Config | None = None
    ) -> None:
        super().__init__(host)
        self._config = config = config or Config()
        self.annotators, self.detectors = (
            Annotators(host, config),
            Detectors(host, config, detector),
        )
        self.cropper = PersonCropper(self.annotators, self.detectors)
        self.wanted: Collection[str] = MODALITIES
        """What is costly to take from video is taken only if it is among these."""

    def people_in(
        self, folder: str | os.PathLike[str], skipped: Callable[[InputError], None]
    ) -> Iterator[tuple[str, list[str]]]:
        """Each sub-folder's name, with the sources of that person's observations."""
        entries = list_folder(folder)
        people = [entry for entry in entries if entry.is_dir()]
        if not people:
            raise ConfigError(
                f"{os.fspath(folder)} has no sub-folders: give one for each person, "
                "or name the person with --name"
            )
        if loose := [e.name for e in entries if not (e.is_dir() or e.name.endswith(".yaml"))]:
            log.warning("passed over %d file(s) in no person's folder: %s", len(loose), loose[0])
        for person in people:
            try:
                sources = (
                    [person.path]
                    if self.is_recording(person.path)
                    else self.sources_in(person.path)
                )
            except InputError as error:
                skipped(error)
                continue
            if not sources:
                log.warning("%s: passed over, holds no image or recording", person.path)
            yield person.name, sources

    def sources_in(self, folder: str, stray: Callable[[str], None] = _pass_over) -> list[str]:
        """One path for each observation in a folder."""
        sources: dict[str, None] = {}
        for entry in list_folder(folder):
            claim = None if entry.is_dir() else self._claim(entry.path, folder=False)
            if claim or entry.is_dir() or suffix_of(entry.name) in IMAGE_SUFFIXES:
                sources[claim[1] if claim else entry.path] = None
            elif not entry.name.endswith((LANDMARKS, ".yaml")):
                stray(entry.path)
        return list(sources)

    def read(
        self, source: Source, options: ReadOptions, skipped: Callable[[InputError], None]
    ) -> Observation:
        """Read the one person in a source. `skipped` hears of broken frames that are left out."""
        people, original = self._read(source, options, skipped)
        try:
            return only_one(people, original)
        except InputError as error:
            raise input_error(label_of(source), error) from None

    def read_everyone(
        self, source: Source, options: ReadOptions, skipped: Callable[[InputError], None]
    ) -> list[Observation]:
        """Like `read`, but a picture of several people gives an observation of each."""
        return self._read(source, options, skipped)[0]

    def _read(
        self, source: Source, options: ReadOptions, skipped: Callable[[InputError], None]
    ) -> tuple[list[Observation], Original | None]:
        label, original = label_of(source), None
        self._families.named(options.sensor)

        def observe(frames: Iterator[Frame]) -> Observation:
            return observe_one(self.follow("", frames, options), options.body)

        try:
            if isinstance(source, str | os.PathLike):
                observation, original = self._read_path(os.fspath(source), options, skipped)
            elif isinstance(source, Observation):
                observation = segmented(self._checked(source), observe)
            elif isinstance(source, Skeleton):
                observation = self._checked(Observation(skeleton=source))
            elif isinstance(source, Rgbd):
                observation = self._checked(from_rgbd(source, observe))
            elif isinstance(source, TemplateSet):
                observation = Observation(camera=source.camera, time=source.time)
            elif callable(source):
                observation = source()
                label = observation.source
            else:
                observation = from_pictures(source, options)
                original = observation.crops.__getitem__
            camera = observation.camera if options.camera is None else options.camera
            time = observation.time if options.time is None else options.time
            people = [observation.stamped(camera, time, label)]
            if original and observation.crops:
                people = self.cropper.people_in(people[0], options.body, original)
            return [each.stamped(camera, time, label) for each in people], original
        except ConfigError:
            raise
        except (ReidError, OSError, MemoryError) as error:
            raise input_error(label, error) from error

    def follow(
        self, source: str, frames: Iterator[Frame], options: ReadOptions
    ) -> Iterator[TrackedFrame]:
        """Detect and track: each of a source's frames, with the people in it."""
        tracking = Tracking(self._host, self._config, self.detectors, self.annotators, self.wanted)
        return tracking.run(frames, options, self.is_live(source))

    def check_outputs(
        self, outputs: Outputs, sources: Iterable[Source], *options: ReadOptions
    ) -> None:
        """Like the function of this name, with every file that these sources open as inputs."""

        def inputs() -> Iterator[str | os.PathLike[str] | None]:
            yield self._config.file
            yield from (each.calibration for each in options)
            for detector in (self.detectors.configured, *(each.detector for each in options)):
                yield (detector or "").partition(":")[2]
            for path in (os.fspath(s) for s in sources if isinstance(s, str | os.PathLike)):
                yield from (path, os.path.splitext(path)[0] + LANDMARKS)
                if os.path.isfile(path) and (claim := self._claim(path, folder=False)):
                    yield from self._host.sensors.build(claim[0]).claim(Path(path))

        check_outputs(outputs, inputs())

    def _checked(self, given: Observation) -> Observation:
        if given.skeleton:
            self._families.check(given.skeleton.family)
        if unknown := given.extras.keys() - self._host.modalities.keys():
            raise InputError(unknown_name("modality", min(unknown), self._host.modalities))
        return given

    def _observe(self, source: str, options: ReadOptions) -> Observation:
        try:
            return observe_one(self._followed(source, options), options.body)
        except Exception as error:
            # Tracebacks would keep the readers alive, and Windows cannot delete an open upload.
            cause: BaseException | None = error
            while cause:
                traceback.clear_frames(cause.__traceback__)
                cause = cause.__context__
            raise

    def _followed(self, source: str, options: ReadOptions) -> Iterator[TrackedFrame]:
        frames = self.frames(source, options)
        if self.is_live(source):
            frames = for_seconds(frames, _LIVE_SECONDS)
        if options.most_frames:
            frames = _at_most(frames, options.most_frames)
        return self.follow(source, frames, options)

    def _read_path(
        self, path: str, options: ReadOptions, skipped: Callable[[InputError], None]
    ) -> tuple[Observation, Original | None]:
        """Read a path. For image files, also give a way to get each at its own size."""
        is_folder = os.path.isdir(path)
        if not is_folder and not os.path.isfile(path):
            if self._addressed(path):
                return self._observe(path, options), None
            raise InputError("not a file" if os.path.exists(path) else "no such file or folder")
        if self._claim(path, is_folder):
            return self._observe(path, options), None
        if not (is_folder or suffix_of(path) in IMAGE_SUFFIXES or is_image(path)):
            raise self._unreadable(path)
        sequence = ImageSequence(options.kind)
        if not is_folder:
            sequence.add(path)
            return sequence.observation(), sequence.original
        for file in sequence.choose(images_in(path)):
            try:
                sequence.add(file)
            except InputError as error:
                skipped(InputError(f"{file}: {error}"))
        if not sequence:
            raise InputError("the folder holds no image that can be read")
        return sequence.observation(), sequence.original
