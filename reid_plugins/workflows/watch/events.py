"""The events that `watch` reports, and what turns changes of tracks into them."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ...io.files import file_of
from ...io.times import when
from ...scoring.result import Term
from ...storage.journal import Journal
from .feeds import Feed, FeedStep
from .identities import IdentityAssigner, Track

_CATCHING_UP_SECONDS = 1.0


@dataclass(frozen=True)
class Event:
    """One change of a track in `watch`."""

    event: Literal["appeared", "identified", "left", "revised"]
    """A change of identity is "identified" while the track is in view, and "revised" after."""
    camera: str
    """The camera that sees it."""
    track: str
    """The track's id, unique within its source."""
    time: float
    """Seconds since 1970."""
    start: float
    """When the track began, in seconds from the start of its source."""
    seconds: float
    """How long it has lasted."""
    identity: str | None = None
    """A name or an anonymous id, once there is one."""
    anonymous: bool = False
    """Whether that is an anonymous id."""
    probability: float | None = None
    """The probability that it is right; None for someone seen for the first time."""
    cues: dict[str, Term] = field(default_factory=dict)
    """Each cue's score and evidence for it."""
    reason: str | None = None
    """Why it has no name, as a sentence."""
    abstained: dict[str, str] = field(default_factory=dict)
    """Why each cue that gave no evidence did not."""
    sighting: int | None = None
    """Its id in the gallery, once it is stored."""

    def to_dict(self) -> dict[str, Any]:
        """The same as `reid watch --json` prints."""
        return asdict(self) | {"time": when(self.time)}


class EventReporter:
    """Gives an event for each change of a track."""

    def __init__(
        self, identities: IdentityAssigner, journal: Journal, feeds: Sequence[Feed]
    ) -> None:
        self._identities, self._journal = identities, journal
        self._places = [(each.name, file_of(each.label), bool(each.camera)) for each in feeds]
        self._in_view, self._caught_up = identities.in_view, 0.0

    def identities_at(self, feed: int) -> dict[str, str | None]:
        return {
            name: t.assignment.identity for (at, name), t in self._in_view.items() if at == feed
        }

    def take(self, step: FeedStep) -> list[Event]:
        events, place = [], self._places[step.feed]
        if step.updates or time.monotonic() > self._caught_up + _CATCHING_UP_SECONDS:
            self._caught_up = time.monotonic()
            events += self._changes() if self._identities.catch_up() else []
        for seen in step.appearances:
            if (key := (step.feed, seen.track)) not in self._in_view:
                self._in_view[key] = Track(*place, seen.track, step.time, step.time, step.elapsed)
                events.append(_event("appeared", self._in_view[key]))
            self._in_view[key].end = step.time
        for update in step.updates:
            key = step.feed, update.track
            track = self._in_view.get(key) or Track(*place, update.track, step.time, step.time)
            self._identities.update(track, update)
            if key not in self._in_view:
                # A ready-cut track has its one event.
                track.reported = track.assignment.identity
            events += self._changes()
            if update.is_last:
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
            if track.reported != track.assignment.identity
        ]

    def _announced(self, events: list[Event]) -> list[Event]:
        if events:
            self._journal.announce([each.to_dict() for each in events])
        return events


def _event(kind: Any, track: Track) -> Event:
    v, start, seconds = track.assignment, round(track.offset, 3), round(track.end - track.start, 3)
    track.reported = v.identity
    who = v.identity, v.is_anonymous, v.probability, v.cues, v.reason, v.abstained, track.sighting
    return Event(kind, track.camera, track.name, track.end, start, seconds, *who)
