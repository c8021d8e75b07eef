"""The main loop of `watch`: from the feeds' steps, through identities, to events and files."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ...contracts.errors import InputError, OnError
from ...io.files import FilePath
from ...perception.pipeline import Pipeline
from ...storage.journal import Journal
from ...storage.visits import Visits
from ..identify import Identifier
from .describing import TrackDescriber
from .events import Event, EventReporter
from .feeds import Feed, FeedStep, steps_of
from .identities import IdentityAssigner
from .outputs import open_outputs

if TYPE_CHECKING:
    from ..cluster import Cluster


def watch(
    pipeline: Pipeline,
    identifier: Identifier,
    visits: Visits,
    journal: Journal,
    feeds: Sequence[Feed],
    stop: threading.Event,
    on_error: OnError,
    cluster: "Cluster | None",
    tracks: FilePath | None,
) -> Iterator[Event]:
    steps: Any
    if cluster:
        from .on_cluster import steps_on, unfinished

        feeds = unfinished(pipeline, feeds, visits, is_table_wanted=bool(tracks))
        steps, describers = steps_on(cluster, pipeline, feeds, visits, stop), []
    else:
        steps = steps_of(pipeline.reader, feeds, stop)
        describers = [TrackDescriber(pipeline, feed) for feed in feeds]
    reporter = EventReporter(IdentityAssigner(pipeline.config, visits, identifier), journal, feeds)
    failures = list[InputError]()
    with closing(steps), open_outputs(feeds, tracks, visits) as outputs:

        def take(step: FeedStep) -> list[Event]:
            events = reporter.take(describers[step.feed].take(step) if describers else step)
            outputs[step.feed].add(step, events, reporter.identities_at(step.feed))
            return events

        try:
            for step in steps:
                yield from take(step)
                if step.error:
                    try:
                        on_error(step.error)
                    except InputError as error:
                        # The other sources go on; a handler that raises is heard at the end.
                        failures.append(error)
        finally:
            ends = (FeedStep(index, 0, is_last=True) for index in range(len(feeds)))
            last = [event for step in ends for event in take(step)]
            last += (revised := reporter.finish())
            for each in outputs[:1]:
                each.add(FeedStep(0, 0), revised, {})
        yield from last
    if failures:
        raise failures[0]
