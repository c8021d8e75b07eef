"""Reads the sources of `watch`, and merges their tracked frames into one stream in time."""

import heapq
import os
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...contracts.errors import ConfigError, InputError, input_error
from ...contracts.observation import Observation
from ...contracts.sensor import Frame, ReadOptions
from ...host.parallel import in_background
from ...io.addresses import without_secrets
from ...io.files import FilePath, list_folder
from ...io.names import clean_name
from ...io.times import Moment, seconds_of
from ...perception.appearance import Appearance
from ...perception.reader import Reader
from ...scoring.entries import Probe
from ...storage.records import Record

_TICKS_A_SECOND = 2**20


@dataclass(frozen=True)
class Feed:
    """One source for `watch`, with its own settings and outputs."""

    source: FilePath
    """A video, a folder of frames or of ready-cut tracks, a recording, or an address."""
    camera: str | None = None
    """Its name. Default: the file's name or the address, numbered if that is taken."""
    time: Moment | None = None
    """When it starts. Default: the recording's own time, else now."""
    detector: str | None = None
    """The detector, as "name" or "name:argument"."""
    calibration: str | None = None
    """A file that describes the camera and its floor, for the height cue."""
    fps: float | None = None
    """The frame rate of a folder of frames, or of a stream with no clock."""
    mot: FilePath | None = None
    """A file to write its tracks to."""
    render: FilePath | None = None
    """A video to write, with boxes and identities."""
    assigned: str | None = field(default=None, kw_only=True, repr=False)
    """The name that `watch` found for it, if it has no `camera`."""

    @property
    def label(self) -> str:
        """The source, without any password."""
        return without_secrets(os.fspath(self.source))

    @property
    def start(self) -> float | None:
        """`time`, in seconds since 1970."""
        return None if self.time is None else seconds_of(self.time)

    @property
    def options(self) -> ReadOptions:
        """Its settings, as a reader takes them."""
        return ReadOptions(detector=self.detector, calibration=self.calibration, fps=self.fps)

    @property
    def name(self) -> str:
        """The name of its camera."""
        is_file = os.path.exists(self.source)
        file = os.path.splitext(os.path.basename(os.path.abspath(self.source)))[0]
        default = self.assigned or (file if is_file else self.label)[:190]
        return clean_name(self.camera or default, "camera name")


@dataclass(frozen=True)
class TrackUpdate:
    """A track as described so far."""

    track: str
    is_last: bool
    probe: Probe | None = None
    """None if no cue could use it."""
    record: Record | None = None
    """Once it has ended or lasted long: it is time to store it."""
    abstained: dict[str, str] = field(default_factory=dict)
    """Without a probe: why each cue could not use it."""


@dataclass(frozen=True)
class FeedStep:
    """One item of that stream: a tracked frame, a ready-cut track, an error, or a feed's end."""

    feed: int
    time: float
    """Seconds since 1970."""
    elapsed: float = 0
    frame: Frame | None = None
    appearances: Sequence[Appearance] = ()
    whole_track: Observation | None = None
    updates: Sequence[TrackUpdate] = ()
    error: InputError | None = None
    is_last: bool = False


def steps_of(reader: Reader, feeds: Sequence[Feed], stop: threading.Event) -> Iterator[FeedStep]:
    """Merge the feeds: recordings in order of time, so a rerun agrees; cameras as they come."""
    now, live, recorded = time.time(), list[Iterator[FeedStep]](), list[Iterator[FeedStep]]()
    for index, feed in enumerate(feeds):
        (live if reader.is_live(os.fspath(feed.source)) else recorded).append(
            steps_in(reader, index, feed, now)
        )
    in_order = heapq.merge(*recorded, key=lambda step: step.time)
    yield from in_background([*live, in_order], 2 * len(live) or 8, stop)


def steps_in(reader: Reader, index: int, feed: Feed, now: float) -> Iterator[FeedStep]:
    source, errors = os.fspath(feed.source), list[InputError]()
    began, options = feed.start, feed.options
    last = now if began is None else began
    try:
        if tracks := _ready_cut(reader, source):
            for track in tracks:
                try:
                    yield FeedStep(
                        index, last, whole_track=reader.read(track, options, errors.append)
                    )
                except InputError as error:
                    errors.append(error)
        else:
            frames = reader.frames(source, options)
            for frame, appearances in reader.follow(source, frames, options):
                began = (frame.started or now) if began is None else began
                last = _on_a_tick(began) + _on_a_tick(frame.time)
                yield FeedStep(index, last, frame.time, frame, appearances)
    except ConfigError:
        raise
    except (InputError, OSError) as error:
        errors.append(input_error(feed.label, error))
    yield from (FeedStep(index, last, error=error) for error in errors)
    yield FeedStep(index, last, is_last=True)


def _on_a_tick(seconds: float) -> float:
    """Round a time so that sums are exact, and no duration depends on when a source began."""
    return round(seconds * _TICKS_A_SECOND) / _TICKS_A_SECOND


def _ready_cut(reader: Reader, source: str) -> list[str]:
    """A folder of nothing but folders holds one track in each, from the user's own tracker."""
    if not os.path.isdir(source) or reader.is_recording(source):
        return []
    entries = list_folder(source)
    return [each.path for each in entries] if all(each.is_dir() for each in entries) else []
