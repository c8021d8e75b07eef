"""The files that `watch` writes: each source's tracks and video, the table, and the report."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from ...io.files import FilePath
from ...io.output_checks import Format
from ...io.outputs import Output, is_stream
from ...io.tracks import MotWriter, Row, TrackTable
from ...perception.reader import Reader
from ...perception.trajectories import Trajectories
from ...storage.visits import Visits
from ..queries import GalleryQueries
from .events import Event
from .feeds import Feed, FeedStep
from .final import FinalIdentities
from .render import FinalRenderer, Palette, Renderer, container_of


class _Report:
    """The summary page of a run's visits, which is written as it is closed."""

    def __init__(self, gallery: GalleryQueries, path: Path) -> None:
        self._gallery, self._path, self.sightings = gallery, path, set[int]()

    def close(self) -> None:
        self._path.write_text(self._gallery.summary_page(sightings=self.sightings), "utf-8")


Writer = TypeVar("Writer", MotWriter, Renderer, FinalRenderer, TrackTable, _Report)


def check_outputs(
    reader: Reader, feeds: Sequence[Feed], tracks: FilePath | None, report: FilePath | None
) -> None:
    sources, options = [feed.source for feed in feeds], (feed.options for feed in feeds)
    reader.check_outputs(_wanted(feeds, tracks, report), sources, *options)
    for feed in feeds:
        if feed.render:
            container_of(feed.render)


def folders_of(feeds: Sequence[Feed], tracks: FilePath | None, report: FilePath | None) -> set[str]:
    files = (path for path, _ in _wanted(feeds, tracks, report) if path and not is_stream(path))
    return {os.path.dirname(os.path.realpath(path)) for path in files}


def _wanted(
    feeds: Sequence[Feed], tracks: FilePath | None, report: FilePath | None
) -> list[tuple[FilePath | None, Format]]:
    wanted: list[tuple[FilePath | None, Format]] = [(tracks, "CSV"), (report, "HTML")]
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


class RunOutputs:
    """The files that a run's steps go to. A source that gives nothing replaces no file."""

    def __init__(
        self,
        stack: ExitStack,
        gallery: GalleryQueries,
        reader: Reader,
        visits: Visits,
        feeds: Sequence[Feed],
        tracks: FilePath | None,
        report: FilePath | None,
    ) -> None:
        """They take their places when the `stack` closes."""
        self._final, palette = FinalIdentities(visits), Palette()
        cameras, person_in = [feed.name for feed in feeds], self._final.person_in
        table = functools.partial(TrackTable, cameras=cameras, person_in=person_in)
        self._table = _File(stack, tracks, table) if tracks else None
        self._report = _File(stack, report, functools.partial(_Report, gallery)) if report else None
        self._mots, self._live = dict[int, _File[MotWriter]](), dict[int, _File[Renderer]]()
        self._videos = dict[int, _File[FinalRenderer]]()
        self._trajectories = defaultdict[int, Trajectories](Trajectories)
        for index, feed in enumerate(feeds):
            source = os.fspath(feed.source)
            if feed.mot:
                self._mots[index] = _File(stack, feed.mot, MotWriter)
            if feed.render and _comes_once(reader, source):
                live = functools.partial(Renderer, palette=palette)
                self._live[index] = _File(stack, feed.render, live)
            elif feed.render:
                final = functools.partial(
                    FinalRenderer,
                    palette=palette,
                    frames=functools.partial(reader.frames, source, feed.options),
                    person_in=functools.partial(person_in, index),
                )
                self._videos[index] = _File(stack, feed.render, final)
        stack.callback(self._write_the_rest)

    def add(
        self, step: FeedStep, events: Sequence[Event], identities: Mapping[str, str | None]
    ) -> None:
        feed, frame = step.feed, step.frame
        if self._table or self._videos:
            self._final.take(feed, events)
        if self._report and (frame or events):
            with self._report.writing() as report:
                report.sightings.update(each.sighting for each in events if each.sighting)
        if not frame:
            if self._table and any(each.event == "left" for each in events):
                # Ready-cut tracks have no boxes, and give a table with no rows.
                self._write(feed, [])
            return
        if self._table or feed in self._mots or feed in self._videos:
            self._write(
                feed,
                self._trajectories[feed].add(
                    frame.number, step.time, step.appearances, frame.pixel_aspect
                ),
            )
        if feed in self._videos:
            with self._videos[feed].writing() as video:
                video.last_frame = frame.number
        if feed in self._live:
            seen = ((each.track, each.box, identities.get(each.track)) for each in step.appearances)
            with self._live[feed].writing() as live:
                live.add(frame, [(track, box, who) for track, box, who in seen if box is not None])

    def _write_the_rest(self) -> None:
        for feed, trajectories in self._trajectories.items():
            self._write(feed, trajectories.until())

    def _write(self, feed: int, rows: Sequence[Row]) -> None:
        if feed in self._mots:
            with self._mots[feed].writing() as mot:
                mot.add(rows)
        for file in (self._table, self._videos.get(feed)):
            if file:
                with file.writing() as waiting:
                    waiting.rows.add(feed, rows)


def _comes_once(reader: Reader, source: str) -> bool:
    return reader.is_live(source) or (is_stream(source) and not os.path.isdir(source))
