"""Tracks and describes recordings on Ray, and gives their steps in the order of one process."""

import contextlib
import hashlib
import heapq
import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...contracts.errors import ConfigError, InputError
from ...contracts.sensor import Frame
from ...host.parallel import in_background
from ...perception.appearance import Appearance
from ...perception.pipeline import Pipeline
from ...storage.visits import Visits
from ..cluster import Cluster
from .describing import TrackDescriber
from .feeds import Feed, FeedStep, steps_in

log = logging.getLogger(__name__)


def unfinished(
    pipeline: Pipeline, feeds: Sequence[Feed], visits: Visits, are_all_wanted: bool
) -> list[Feed]:
    """The feeds that no earlier run has finished; or all, for an output that shows them all."""
    for feed in feeds:
        if pipeline.reader.is_live(os.fspath(feed.source)):
            raise ConfigError(f"{feed.label}: workers take no cameras")
    left = [
        feed
        for feed in feeds
        if are_all_wanted or feed.render or not visits.is_finished(_signature(feed))
    ]
    if len(left) < len(feeds):
        log.warning("passed over %d recording(s) finished before", len(feeds) - len(left))
    return left


def steps_on(
    cluster: Cluster,
    pipeline: Pipeline,
    feeds: Sequence[Feed],
    visits: Visits,
    stop: threading.Event,
) -> Iterator[FeedStep]:
    now, signatures = time.time(), [_signature(feed) for feed in feeds]
    starts = [_start_of(pipeline, feed, now) for feed in feeds]
    streams = {
        index: cluster.start(pipeline, _follow, (index, feeds[index], now))
        for index in sorted(range(len(feeds)), key=starts.__getitem__)
    }

    def awaited(index: int) -> Iterator[FeedStep]:
        # The empty step spares the merge waiting for a recording whose time has not come.
        yield FeedStep(index, starts[index])
        yield from streams.pop(index)

    in_order = heapq.merge(*map(awaited, range(len(feeds))), key=lambda step: step.time)
    failed = set()
    for step in in_background([in_order], 256, stop):
        yield step
        if step.error:
            failed.add(step.feed)
        if step.is_last and step.feed not in failed:
            visits.finish(signatures[step.feed])


def _follow(pipeline: Pipeline, task: tuple[int, Feed, float]) -> Iterator[FeedStep]:
    """Track and describe one feed, on a worker. Of each frame only the boxes travel."""
    describer = TrackDescriber(pipeline, task[1])
    for step in map(describer.take, in_background([steps_in(pipeline.reader, *task)], 8)):
        boxes = [
            Appearance(track=s.track, box=s.box, is_predicted=s.is_predicted, earlier=s.earlier)
            for s in step.appearances
        ]
        frame = step.frame and Frame(
            time=step.frame.time, number=step.frame.number, pixel_aspect=step.frame.pixel_aspect
        )
        yield replace(step, frame=frame, appearances=boxes)


def _start_of(pipeline: Pipeline, feed: Feed, now: float) -> float:
    if feed.start is not None:
        return feed.start
    with contextlib.suppress(InputError, OSError, StopIteration):
        return next(pipeline.reader.frames(os.fspath(feed.source), feed.options)).started or now
    return now


def _signature(feed: Feed) -> str:
    """A hash that changes with a recording's files and with how they are read."""
    inside = (os.path.join(at, f) for at, _, files in os.walk(feed.source) for f in files)
    found = (
        os.stat(path) for path in sorted([*inside, os.fspath(feed.source)]) if os.path.isfile(path)
    )
    what = feed.label, feed.name, feed.start, feed.options, os.fspath(feed.mot or "")
    stamps = [(each.st_size, each.st_mtime_ns) for each in found]
    return hashlib.sha256(ascii((what, stamps)).encode()).hexdigest()[:32]
