"""Turns the feeds' steps into events, and writes the outputs."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from ..errors import ConfigError, InputError
from ..gallery.finder import Finder
from ..gallery.journal import Journal
from ..gallery.visits import Visits
from ..pipeline import OnError, Pipeline
from .events import Event
from .feeds import Feed, Look, Step, steps_of
from .identities import Identities, Visit
from .looks import Looker
from .mot import MotWriter
from .render import Renderer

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
) -> Iterator[Event]:
    _check_outputs(feeds)
    steps: Any
    if cluster:
        from .archives import steps_on, unfinished

        feeds = unfinished(pipeline, feeds, visits)
        steps, lookers = steps_on(cluster, pipeline, feeds, visits, stop), []
    else:
        steps = steps_of(pipeline.reader, feeds, stop)
        lookers = [Looker(pipeline, feed) for feed in feeds]
    namer = _Namer(Identities(pipeline, visits, finder), journal, feeds)
    failures = list[InputError]()
    with closing(steps), ExitStack() as stack:
        mots = [stack.enter_context(closing(MotWriter(f.mot))) if f.mot else None for f in feeds]
        videos = [
            stack.enter_context(closing(Renderer(f.render))) if f.render else None for f in feeds
        ]
        try:
            for step in steps:
                events = namer.take(lookers[step.feed].take(step) if lookers else step)
                if step.frame and (mot := mots[step.feed]):
                    mot.add(step.frame, step.appearances)
                if step.frame and (video := videos[step.feed]):
                    video.add(step.frame, step.appearances, namer.identities_at(step.feed))
                yield from events
                if step.error:
                    try:
                        on_error(step.error)
                    except InputError as error:
                        # The other sources go on; a handler that raises is heard at the end.
                        failures.append(error)
        finally:
            ends = (each.take(Step(index, 0, is_last=True)) for index, each in enumerate(lookers))
            last = [event for step in ends for event in namer.take(step)]
        yield from last
    if failures:
        raise failures[0]


def _check_outputs(feeds: Sequence[Feed]) -> None:
    outputs = [os.path.realpath(path) for f in feeds for path in (f.mot, f.render) if path]
    inputs = (
        p for f in feeds for p in (f.source, f.calibration, (f.detector or "").partition(":")[2])
    )
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in outputs:
        if path in taken or outputs.count(path) > 1:
            raise ConfigError(f"{path} is an input, or two outputs: choose another name")


class _Namer:
    def __init__(self, identities: Identities, journal: Journal, feeds: Sequence[Feed]) -> None:
        self._identities, self._journal = identities, journal
        self._places = [(each.name, each.label) for each in feeds]
        self._open: dict[tuple[int, str], Visit] = {}

    def identities_at(self, feed: int) -> dict[str, str | None]:
        return {key[1]: each.identity for key, each in self._open.items() if key[0] == feed}

    def take(self, step: Step) -> list[Event]:
        events = []
        for seen in step.appearances:
            if (key := (step.feed, seen.track)) not in self._open:
                self._open[key] = Visit(
                    *self._places[step.feed], step.time, step.time, step.elapsed
                )
                events.append(_event("appeared", seen.track, self._open[key]))
            self._open[key].end = step.time
        for look in step.looks:
            events += self._look(step, look)
        if events:
            self._journal.announce([each.to_dict() for each in events])
        return events

    def _look(self, step: Step, look: Look) -> list[Event]:
        key = step.feed, look.track
        ready_cut = Visit(*self._places[step.feed], step.time, step.time, is_timed=False)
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
