"""Turns the feeds' steps into events."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..gallery.finder import Finder
from ..gallery.journal import Journal
from ..gallery.visits import Visits
from ..io.outputs import FilePath
from ..pipeline import OnError, Pipeline
from ..reading.folders import file_of
from .events import Event
from .feeds import Feed, Step, steps_of
from .identities import Identities, Track
from .looks import Looker
from .outputs import written

if TYPE_CHECKING:
    from ..cluster import Cluster

_CATCHING_UP_SECONDS = 1.0


def watch(
    pipeline: Pipeline,
    finder: Finder,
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
        from .archives import steps_on, unfinished

        feeds = unfinished(pipeline, feeds, visits, is_table_wanted=bool(tracks))
        steps, lookers = steps_on(cluster, pipeline, feeds, visits, stop), []
    else:
        steps = steps_of(pipeline.reader, feeds, stop)
        lookers = [Looker(pipeline, feed) for feed in feeds]
    reporter = _Reporter(Identities(pipeline.config, visits, finder), journal, feeds)
    failures = list[InputError]()
    with closing(steps), written(feeds, tracks, visits) as outputs:

        def take(step: Step) -> list[Event]:
            events = reporter.take(lookers[step.feed].take(step) if lookers else step)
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
            ends = (Step(index, 0, is_last=True) for index in range(len(feeds)))
            last = [event for step in ends for event in take(step)]
            last += (revised := reporter.finish())
            for each in outputs[:1]:
                each.add(Step(0, 0), revised, {})
        yield from last
    if failures:
        raise failures[0]


class _Reporter:
    """Gives an event for each change of a track."""

    def __init__(self, identities: Identities, journal: Journal, feeds: Sequence[Feed]) -> None:
        self._identities, self._journal = identities, journal
        self._places = [(each.name, file_of(each.label), bool(each.camera)) for each in feeds]
        self._in_view, self._caught_up = identities.in_view, 0.0

    def identities_at(self, feed: int) -> dict[str, str | None]:
        return {name: t.verdict.identity for (at, name), t in self._in_view.items() if at == feed}

    def take(self, step: Step) -> list[Event]:
        events, place = [], self._places[step.feed]
        if step.looks or time.monotonic() > self._caught_up + _CATCHING_UP_SECONDS:
            self._caught_up = time.monotonic()
            events += self._changes() if self._identities.catch_up() else []
        for seen in step.appearances:
            if (key := (step.feed, seen.track)) not in self._in_view:
                self._in_view[key] = Track(*place, seen.track, step.time, step.time, step.elapsed)
                events.append(_event("appeared", self._in_view[key]))
            self._in_view[key].end = step.time
        for look in step.looks:
            key = step.feed, look.track
            track = self._in_view.get(key) or Track(*place, look.track, step.time, step.time)
            self._identities.look(track, look)
            if key not in self._in_view:
                # A ready-cut track has its one event.
                track.reported = track.verdict.identity
            events += self._changes()
            if look.is_last:
                self._in_view.pop(key, None)
                events.append(_event("left", track))
        return self._announced(events)

    def finish(self) -> list[Event]:
        self._identities.catch_up()
        self._identities.revise()
        return self._announced(self._changes())

    def _changes(self) -> list[Event]:
        kinds = ("identified", self._in_view.values()), ("revised", self._identities.gone)
        return [
            _event(kind, track)
            for kind, tracks in kinds
            for track in tracks
            if track.reported != track.verdict.identity
        ]

    def _announced(self, events: list[Event]) -> list[Event]:
        if events:
            self._journal.announce([each.to_dict() for each in events])
        return events


def _event(kind: Any, track: Track) -> Event:
    v, start, seconds = track.verdict, round(track.offset, 3), round(track.end - track.start, 3)
    track.reported = v.identity
    who = v.identity, v.is_anonymous, v.probability, v.cues, v.reason, v.abstained, track.sighting
    return Event(kind, track.camera, track.name, track.end, start, seconds, *who)
