"""Lists the stored visits by person, camera and time, a page at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ..contracts.errors import ConfigError, NotFoundError, unknown_name
from ..io.names import clean_name
from ..io.times import Span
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
    where: Sequence[sa.ColumnElement[bool]],
    since: float | None,
    after: str | None,
    limit: int | None,
) -> list[Visit]:
    """Those that meet the conditions and had not ended by `since`, the oldest first."""
    id_, start, seconds = observations.c["id", "time", "seconds"]
    query = sa.select(id_, people.c.name, observations.c.camera, start, start + seconds)
    query = query.join(people).where(seconds.is_not(None), *where).order_by(start, id_).limit(limit)
    earliest = 0.0
    if after is not None:
        if not (place := re.fullmatch(r"(\d{1,11}\.\d+)_(\d{1,10})", after)):
            raise ConfigError(f"'{after}' is not the cursor of a visit")
        earliest = float(place[1])
        query = query.where((start > earliest) | (id_ > min(int(place[2]), 2**31 - 1)))
    return [Visit(*row) for row in connection.execute(query.where(*_since(since, earliest)))]


def seen_within(
    connection: sa.Connection, person: str | None, camera: str | None, span: Span
) -> list[sa.ColumnElement[bool]]:
    """The conditions for the observations of a person, at a camera, with any part within `span`."""
    where = [] if span[0] is None else _since(span[0], 0)
    if span[1] is not None:
        where.append(observations.c.time < span[1])
    if person is not None:
        where.append(observations.c.person_id == id_of(connection, person))
    if camera is not None:
        _check_camera(connection, camera := clean_name(camera, "camera name"))
        # As an expression, so that a person's few visits are not sought among a camera's many.
        column = observations.c.camera if person is None else observations.c.camera + ""
        where.append(column == camera)
    return where


def _since(since: float | None, earliest: float) -> list[sa.ColumnElement[bool]]:
    """With one lower bound on the start, since SQLite would seek to either of two."""
    start, seconds = observations.c["time", "seconds"]
    if since is None:
        return [start >= earliest]
    return [
        start >= max(earliest, since - LONGEST_VISIT),
        start + sa.func.coalesce(seconds, 0) >= since,
    ]


def _check_camera(connection: sa.Connection, camera: str) -> None:
    """A mistyped name must not look like a camera that nobody passed."""
    watched = set(connection.scalars(sa.select(cameras.c.name)))
    own = sa.select(observations.c.id).filter_by(camera=camera).limit(1)
    if camera not in watched and connection.scalar(own) is None:
        seen = connection.scalars(sa.select(observations.c.camera).distinct())
        raise NotFoundError(unknown_name("camera", camera, {*watched, *filter(None, seen)}))
