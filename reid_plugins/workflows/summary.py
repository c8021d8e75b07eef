"""Sums up people's routes: how many came in each hour, how long they stayed, and where next."""

import bisect
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from statistics import median

from ..io.names import is_anonymous_name
from ..io.times import Span
from .routes import Stop

_HOUR, _ABSENCE = 3600, 1800
_STAYS_FROM = 0, 10, 30, 60, 300, 900, 3600
# Every zone is a whole number of these from UTC.
_ZONE_STEP = 900


@dataclass(frozen=True)
class Traffic:
    """What passed one camera."""

    camera: str
    """Its name."""
    people: int
    """Distinct people."""
    visits: int
    """Their visits."""
    median_stay: float
    """Of a stop there, in seconds."""


@dataclass(frozen=True)
class Hour:
    """One hour of the clock in which someone was seen."""

    start: datetime
    """When it began."""
    people: int
    """Distinct people at all cameras together."""
    cameras: dict[str, int]
    """Distinct people at each camera that saw any."""


@dataclass(frozen=True)
class Flow:
    """The moves from one camera to another."""

    origin: str
    """The camera that saw the person last."""
    destination: str
    """The next one."""
    moves: int
    """How often."""
    median_seconds: float
    """From leaving the one to reaching the other; 0 where both see them at once."""


@dataclass(frozen=True)
class Summary:
    """A site's visits in figures. Each name or anonymous id counts as one person."""

    people: int
    """Distinct people."""
    named: int
    """Those of them who have a name."""
    visits: int
    """Their visits."""
    cameras: list[Traffic]
    """By name."""
    hours: list[Hour]
    """In order."""
    median_stay: float | None
    """In seconds. A stay at the site ends once no camera has seen the person for half an hour."""
    stays: dict[int, int]
    """The number of stays, by the seconds at which each class of length begins."""
    flows: list[Flow]
    """The commonest first."""


def summarise(routes: Mapping[str, Sequence[Stop]], span: Span, zone: tzinfo | None) -> Summary:
    """Only the hours within `span` are listed. They are those of `zone`, or else the machine's."""

    @functools.cache
    def local(seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, UTC).astimezone(zone)

    def hours_of(stop: Stop) -> range:
        first = int(max(stop.start, span[0] or 0)) // _ZONE_STEP * _ZONE_STEP
        end = min(math.floor(stop.end) + 1, math.ceil(span[1] or 1e12))
        return range(first - 60 * local(first).minute, end, _HOUR)

    people, visits, hourly = Counter[str](), Counter[str](), Counter[int]()
    at_camera, stops = defaultdict[int, Counter[str]](Counter), defaultdict(list)
    stays, transits = list[float](), defaultdict[tuple[str, str], list[float]](list)
    for route in routes.values():
        seen = {(hour, stop.camera or "") for stop in route for hour in hours_of(stop)}
        hourly.update({hour for hour, _ in seen})
        people.update({stop.camera or "" for stop in route})
        for hour, camera in seen:
            at_camera[hour][camera] += 1
        for stop in route:
            visits[stop.camera or ""] += len(stop.sightings)
            stops[stop.camera or ""].append(stop.end - stop.start)
        for before, stop in _steps_of(route):
            if before is None:
                stays.append(stop.end - stop.start)
                continue
            stays[-1] += max(0, stop.end - before.end)
            if before.camera != stop.camera:
                pair = before.camera or "", stop.camera or ""
                transits[pair].append(max(0, stop.start - before.end))
    lengths = Counter(_STAYS_FROM[bisect.bisect(_STAYS_FROM, each) - 1] for each in stays)
    flows = (Flow(*pair, len(own), _median(own)) for pair, own in sorted(transits.items()))
    return Summary(
        people=len(routes),
        named=sum(not is_anonymous_name(name) for name in routes),
        visits=visits.total(),
        cameras=[Traffic(c, people[c], visits[c], _median(stops[c])) for c in sorted(people)],
        hours=[
            Hour(local(h), hourly[h], dict(sorted(at_camera[h].items()))) for h in sorted(hourly)
        ],
        median_stay=_median(stays) if stays else None,
        stays={begin: lengths[begin] for begin in _STAYS_FROM},
        flows=sorted(flows, key=lambda flow: -flow.moves),
    )


def _steps_of(route: Sequence[Stop]) -> Iterator[tuple[Stop | None, Stop]]:
    """Each stop, after the one of the same stay at which the person was seen last."""
    last = None
    for stop in route:
        yield last if last and stop.start - last.end <= _ABSENCE else None, stop
        last = stop if not last or stop.end >= last.end else last


def _median(seconds: Sequence[float]) -> float:
    return round(median(seconds), 1)
