"""A person's route: their visits, joined into stops at cameras."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..storage.visit_pages import Visit

# A tracker loses someone behind a pillar or at the picture's edge for about this long, in seconds.
_LONGEST_PAUSE = 10


@dataclass
class Stop:
    """One stay at one camera: a visit, or several with no more than ten seconds between them."""

    camera: str | None
    """The camera."""
    start: float
    """When they came, in seconds since 1970."""
    end: float
    """When they left."""
    sightings: list[int]
    """The ids of its visits, which `picture` takes."""


def route_of(visits: Iterable[Visit]) -> list[Stop]:
    """From one person's visits in order of time. Stops overlap where the cameras' views do."""
    route, latest = list[Stop](), dict[str | None, Stop]()
    for visit in visits:
        stop = latest.get(visit.camera)
        if not stop or visit.start - stop.end > _LONGEST_PAUSE:
            stop = latest[visit.camera] = Stop(visit.camera, visit.start, visit.end, [])
            route.append(stop)
        stop.end = max(stop.end, visit.end)
        stop.sightings.append(visit.id)
    return route
