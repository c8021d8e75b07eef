"""The files that `watch` writes: each source's tracks and video, and the table of all tracks."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from ...contracts.errors import StoreError
from ...io.files import FilePath
from ...io.output_checks import Format
from ...io.outputs import Output, is_stream
from ...io.tracks import MotWriter, Row, TrackTable
from ...perception.reader import Reader
from ...perception.trajectories import Trajectories
from ...storage.visits import Identity, Visits
from .describing import BLINK_SECONDS
from .events import Event
from .feeds import Feed, FeedStep
from .render import Renderer, container_of

Writer = TypeVar("Writer", MotWriter, Renderer, TrackTable)


def check_outputs(reader: Reader, feeds: Sequence[Feed], tracks: FilePath | None) -> None:
    sources, options = [feed.source for feed in feeds], (feed.options for feed in feeds)
    reader.check_outputs(_wanted(feeds, tracks), sources, *options)
    for feed in feeds:
        if feed.render:
            container_of(feed.render)


def folders_of(feeds: Sequence[Feed], tracks: FilePath | None) -> set[str]:
    files = (path for path, _ in _wanted(feeds, tracks) if path and not is_stream(path))
    return {os.path.dirname(os.path.realpath(path)) for path in files}


def _wanted(feeds: Sequence[Feed], tracks: FilePath | None) -> list[tuple[FilePath | None, Format]]:
    wanted: list[tuple[FilePath | None, Format]] = [(tracks, "CSV")]
    for feed in feeds:
        wanted += [(feed.mot, "CSV"), (feed.render, "video")]
    return wanted


class _File(Generic[Writer]):
    """An output with its writer, which takes its place when the `stack` closes."""

    def __init__(self, stack: ExitStack, path: FilePath, start: Callable[[Path], Writer]) -> None:
        self._output, self._is_fed = stack.enter_context(Output(path)), False
        with self._output.labelling_errors():
            self._writer: Writer = start(self._output.partial)
        stack.push(self._finish)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        self._is_fed = True
        with self._output.labelling_errors():
            yield self._writer

    def _finish(self, _: object, error: BaseException | None, __: object) -> None:
        with self._output.labelling_errors():
            self._writer.close()
        # A run that is stopped has ended. One that failed is worth keeping, but not over another.
        has_failed = isinstance(error, Exception) and self._output.path.exists()
        if self._is_fed and not has_failed and self._output.partial.exists():
            self._output.keep()


class _Table:
    """The table of all tracks, which follows renames, merges and erasures until it is written."""

    def __init__(
        self, stack: ExitStack, path: FilePath, cameras: Sequence[str], visits: Visits
    ) -> None:
        self._visits, self._people = visits, dict[int, Identity]()
        self.file = _File(stack, path, lambda partial: TrackTable(partial, cameras, self._name_of))

    def decide(self, feed: int, event: Event) -> None:
        """By its sighting, which a revision of the track has too."""
        if key := event.sighting:
            self._people |= self._visits.owners([key])
        if event.event == "left":
            with self.file.writing() as table:
                is_stray = not key and event.seconds < BLINK_SECONDS
                person = key if key in self._people else None
                table.decide(feed, event.track, event.time, person, is_stray)

    def _name_of(self, key: int) -> str:
        before = self._people[key]
        try:
            now = self._visits.identity(before.uid)
        except StoreError:
            return before.name
        return now.name if now else before.name if before.has_expired else ""


class FeedOutputs:
    """The files that one feed's steps go to. A source that gives nothing replaces no file."""

    def __init__(self, stack: ExitStack, index: int, feed: Feed, table: _Table | None) -> None:
        self._index, self._table, self._trajectories = index, table, Trajectories()
        self._mot = _File(stack, feed.mot, MotWriter) if feed.mot else None
        self._video = _File(stack, feed.render, Renderer) if feed.render else None
        stack.callback(self._write_the_rest)

    def add(
        self, step: FeedStep, events: Sequence[Event], identities: Mapping[str, str | None]
    ) -> None:
        if step.frame and (self._mot or self._table):
            self._write(self._trajectories.add(step.frame.number, step.time, step.appearances))
        if step.frame and self._video:
            with self._video.writing() as video:
                video.add(step.frame, step.appearances, identities)
        for event in events:
            if self._table and event.event in ("left", "revised"):
                self._table.decide(self._index, event)

    def _write_the_rest(self) -> None:
        if rows := self._trajectories.until():
            self._write(rows)

    def _write(self, rows: Sequence[Row]) -> None:
        if self._mot:
            with self._mot.writing() as mot:
                mot.add(rows)
        if self._table:
            with self._table.file.writing() as table:
                table.add(self._index, rows)


@contextmanager
def open_outputs(
    feeds: Sequence[Feed], tracks: FilePath | None, visits: Visits
) -> Iterator[list[FeedOutputs]]:
    """Open each feed's outputs, and put them in place when the run ends."""
    cameras = [feed.name for feed in feeds]
    with ExitStack() as stack:
        table = _Table(stack, tracks, cameras, visits) if tracks else None
        yield [FeedOutputs(stack, index, feed, table) for index, feed in enumerate(feeds)]
