"""Lists the stored visits by person, camera and time, a page at a time."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from ..contracts.errors import ConfigError, NotFoundError, unknown_name
from .people import id_of
from .schema import cameras, observations, people

LONGEST_VISIT = 86400
"""Seconds. Queries by time look this far back for visits that were still going on."""


@dataclass(frozen=True)
class Visit:
    """One track of one person at one camera, as `watch` stored it."""

    id: int
    """The number of its sighting, which `picture` takes."""
    person: str
    """Their name, or their anonymous id."""
    camera: str | None
    """The camera that saw it."""
    start: float
    """When the track began, in seconds since 1970."""
    end: float
    """When it ended."""

    @property
    def cursor(self) -> str:
        """The value of `after` that gives the visits after this one, even once it is erased."""
        return f"{self.start!r}_{self.id}"


def visits_in(
    connection: sa.Connection,
    person: str | None,
    camera: str | None,
    span: tuple[float | None, float | None],
    after: str | None,
    limit: int | None,
) -> list[Visit]:
    """The oldest first. A visit counts if any of it lies within `span`."""
    id_, start, seconds = observations.c["id", "time", "seconds"]
    query = sa.select(id_, people.c.name, observations.c.camera, start, start + seconds)
    query = query.join(people).where(seconds.is_not(None)).order_by(start, id_).limit(limit)
    if person is not None:
        query = query.where(observations.c.person_id == id_of(connection, person))
    if camera is not None:
        _check_camera(connection, camera)
        # As an expression, so that a person's few visits are not sought among a camera's many.
        column = observations.c.camera if person is None else observations.c.camera + ""
        query = query.where(column == camera)
    (since, until), earliest = span, 0.0
    if since is not None:
        query, earliest = query.where(start + seconds >= since), since - LONGEST_VISIT
    if until is not None:
        query = query.where(start < until)
    if after is not None:
        if not (place := re.fullmatch(r"(\d{1,11}\.\d+)_(\d{1,10})", after)):
            raise ConfigError(f"'{after}' is not the cursor of a visit")
        earliest = max(earliest, last := float(place[1]))
        query = query.where((start > last) | (id_ > min(int(place[2]), 2**31 - 1)))
    return [Visit(*row) for row in connection.execute(query.where(start >= earliest))]


def _check_camera(connection: sa.Connection, camera: str) -> None:
    """A mistyped name must not look like a camera that nobody passed."""
    watched = set(connection.scalars(sa.select(cameras.c.name)))
    own = sa.select(observations.c.id).filter_by(camera=camera).limit(1)
    if camera not in watched and connection.scalar(own) is None:
        seen = connection.scalars(sa.select(observations.c.camera).distinct())
        raise NotFoundError(unknown_name("camera", camera, {*watched, *filter(None, seen)}))
