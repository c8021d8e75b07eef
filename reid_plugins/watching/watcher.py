"""Gathers each track's appearances, and asks who it is as the evidence builds up."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from ..errors import ConfigError, InputError
from ..pipeline import OnError, Pipeline
from ..tracking.collecting import Collector
from ..tracking.tracker import LOST_SECONDS
from .events import Event
from .feeds import Feed, Step, steps_of
from .identities import Identities, Visit
from .mot import MotWriter
from .render import Renderer

_FIRST_LOOK, _LONGEST_WAIT, _SETTLING_SECONDS = 1.0, 60.0, 30.0
_FEWEST_CLEAR_FRAMES = 2


@dataclass
class _Open:
    visit: Visit
    offset: float
    collector: Collector = field(default_factory=Collector)
    next_look: float = _FIRST_LOOK


def watch(
    pipeline: Pipeline,
    identities: Identities,
    feeds: Sequence[Feed],
    stop: threading.Event,
    on_error: OnError,
) -> Iterator[Event]:
    _check_outputs(feeds)
    watcher, failures = _Watcher(identities, feeds), list[InputError]()
    with ExitStack() as stack:
        mots = [stack.enter_context(closing(MotWriter(f.mot))) if f.mot else None for f in feeds]
        videos = [
            stack.enter_context(closing(Renderer(f.render))) if f.render else None for f in feeds
        ]
        steps: Any = stack.enter_context(closing(steps_of(pipeline.reader, feeds, stop)))  # type: ignore[type-var]
        try:
            for step in steps:
                events = watcher.take(step)
                if step.frame and (mot := mots[step.feed]):
                    mot.add(step.frame, step.appearances)
                if step.frame and (video := videos[step.feed]):
                    video.add(step.frame, step.appearances, watcher.identities_at(step.feed))
                yield from events
                if step.error:
                    try:
                        on_error(step.error)
                    except InputError as error:
                        # The other sources go on; a handler that raises is heard at the end.
                        failures.append(error)
        finally:
            last = watcher.close(list(watcher.tracks))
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


class _Watcher:
    def __init__(self, identities: Identities, feeds: Sequence[Feed]) -> None:
        self._identities, self._feeds = identities, feeds
        self._cameras = [each.name for each in feeds]
        self.tracks: dict[tuple[int, str], _Open] = {}

    def identities_at(self, feed: int) -> dict[str, str | None]:
        return {key[1]: each.visit.identity for key, each in self.tracks.items() if key[0] == feed}

    def take(self, step: Step) -> list[Event]:
        camera, events = self._cameras[step.feed], []
        if whole := step.whole_track:
            visit = Visit(camera, whole.source, step.time, step.time, is_timed=False)
            observation = whole.stamped(camera, step.time, whole.source)
            self._identities.look(visit, observation, (), settle=True, is_last=True)
            return [_event("left", os.path.basename(whole.source), _Open(visit, 0))]
        for seen in step.appearances:
            key = step.feed, seen.track
            if key not in self.tracks:
                self.tracks[key] = _Open(
                    Visit(camera, self._feeds[step.feed].label, step.time, step.time), step.elapsed
                )
                events.append(_event("appeared", seen.track, self.tracks[key]))
            track = self.tracks[key]
            track.visit.end = step.time
            track.collector.add(step.elapsed, seen)
            if (seconds := step.time - track.visit.start) >= track.next_look:
                track.next_look = seconds + min(2 * seconds, _LONGEST_WAIT)
                events += self._look(key, is_last=False)
        gone = [
            key
            for key, track in self.tracks.items()
            if key[0] == step.feed
            and (step.is_last or step.time - track.visit.end > LOST_SECONDS + 0.5)
        ]
        return events + self.close(gone)

    def close(self, keys: Sequence[tuple[int, str]]) -> list[Event]:
        events = []
        for key in keys:
            events += self._look(key, is_last=True)
            events.append(_event("left", key[1], self.tracks.pop(key)))
        return events

    def _look(self, key: tuple[int, str], is_last: bool) -> list[Event]:
        track = self.tracks[key]
        visit, before = track.visit, track.visit.identity
        if track.collector.clear_frames >= _FEWEST_CLEAR_FRAMES:
            observation = track.collector.observation(None)
            self._identities.look(
                visit,
                observation.stamped(visit.camera, visit.start, visit.source),
                (each.visit for each in self.tracks.values()),
                settle=is_last or visit.end - visit.start >= _SETTLING_SECONDS,
                is_last=is_last,
            )
        return [_event("identified", key[1], track)] if visit.identity != before else []


def _event(kind: Any, name: str, track: _Open) -> Event:
    v, seconds = track.visit, round(track.visit.end - track.visit.start, 3)
    who = v.identity, v.is_anonymous, v.probability, v.cues
    return Event(kind, v.camera, name, v.end, round(track.offset, 3), seconds, *who)
