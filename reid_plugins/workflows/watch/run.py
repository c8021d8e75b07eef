"""The main loop of `watch`: from the feeds' steps, through identities, to events and files."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from ...contracts.errors import InputError, OnError
from ...io.files import FilePath
from ...perception.pipeline import Pipeline
from ...storage.visits import Visits
from ..admin import GalleryAdmin
from ..identify import Identifier
from .describing import TrackDescriber
from .events import Event, EventReporter
from .feeds import Feed, FeedStep, steps_of
from .identities import IdentityAssigner
from .outputs import RunOutputs

if TYPE_CHECKING:
    from ..cluster import Cluster


def watch(
    gallery: GalleryAdmin,
    pipeline: Pipeline,
    identifier: Identifier,
    visits: Visits,
    feeds: Sequence[Feed],
    stop: threading.Event,
    on_error: OnError,
    cluster: "Cluster | None",
    tracks: FilePath | None,
    report: FilePath | None,
) -> Iterator[Event]:
    steps: Any
    if cluster:
        from .on_cluster import steps_on, unfinished

        feeds = unfinished(pipeline, feeds, visits, are_all_wanted=bool(tracks or report))
        steps, describers = steps_on(cluster, pipeline, feeds, visits, stop), []
    else:
        steps = steps_of(pipeline.reader, feeds, stop)
        describers = [TrackDescriber(pipeline, feed) for feed in feeds]
    reporter = EventReporter(
        IdentityAssigner(pipeline.config, visits, identifier), gallery.journal, feeds
    )
    failures = list[InputError]()
    with closing(steps), ExitStack() as stack:
        outputs = RunOutputs(stack, gallery, pipeline.reader, visits, feeds, tracks, report)

        def take(step: FeedStep) -> list[Event]:
            events = reporter.take(describers[step.feed].take(step) if describers else step)
            outputs.add(step, events, reporter.identities_at(step.feed))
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
            outputs.add(FeedStep(0, 0), revised, {})
        yield from last
    if failures:
        raise failures[0]
