"""Turns the feeds' steps into events."""

import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..gallery.finder import Finder
from ..gallery.journal import Journal
from ..gallery.visits import Visits
from ..io.outputs import FilePath
from ..pipeline import OnError, Pipeline
from .events import Event
from .feeds import Feed, Look, Step, steps_of
from .identities import Identities, Visit
from .looks import Looker
from .outputs import written

if TYPE_CHECKING:
    from ..cluster import Cluster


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
    namer = _Namer(Identities(pipeline, visits, finder), journal, feeds)
    failures = list[InputError]()
    with closing(steps), written(feeds, tracks, visits) as outputs:

        def take(step: Step) -> list[Event]:
            events = namer.take(lookers[step.feed].take(step) if lookers else step)
            outputs[step.feed].add(step, events, namer.identities_at(step.feed))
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
        yield from last
    if failures:
        raise failures[0]


class _Namer:
    def __init__(self, identities: Identities, journal: Journal, feeds: Sequence[Feed]) -> None:
        self._identities, self._journal = identities, journal
        self._new_visit = [
            functools.partial(Visit, each.name, each.label, is_placed=bool(each.camera))
            for each in feeds
        ]
        self._open: dict[tuple[int, str], Visit] = {}

    def identities_at(self, feed: int) -> dict[str, str | None]:
        return {key[1]: each.identity for key, each in self._open.items() if key[0] == feed}

    def take(self, step: Step) -> list[Event]:
        events = []
        for seen in step.appearances:
            if (key := (step.feed, seen.track)) not in self._open:
                self._open[key] = self._new_visit[step.feed](step.time, step.time, step.elapsed)
                events.append(_event("appeared", seen.track, self._open[key]))
            self._open[key].end = step.time
        for look in step.looks:
            events += self._look(step, look)
        if events:
            self._journal.announce([each.to_dict() for each in events])
        return events

    def _look(self, step: Step, look: Look) -> list[Event]:
        key = step.feed, look.track
        ready_cut = self._new_visit[step.feed](step.time, step.time, is_timed=False)
        visit = self._open.get(key, ready_cut)
        before = visit.identity
        self._identities.look(visit, look, self._open.values())
        kinds = ["identified"] if visit.is_timed and visit.identity != before else []
        if look.is_last:
            kinds.append("left")
            self._open.pop(key, None)
        return [_event(kind, look.track, visit) for kind in kinds]


def _event(kind: Any, track: str, v: Visit) -> Event:
    who = v.identity, v.is_anonymous, v.probability, v.cues
    return Event(kind, v.camera, track, v.end, round(v.offset, 3), round(v.end - v.start, 3), *who)
