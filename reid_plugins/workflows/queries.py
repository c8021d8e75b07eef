"""Answers what is asked of a gallery without any cue: its people, visits, routes and summary."""

import logging
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import tzinfo

import sqlalchemy as sa

from ..contracts.arrays import Image
from ..contracts.errors import explain
from ..io.names import folded
from ..io.packing import unpack_observation
from ..io.pages import render
from ..io.times import Moment, Span, span_of
from ..storage.database import Database
from ..storage.merges import merged_into
from ..storage.people import id_of
from ..storage.schema import (
    among,
    kept,
    observations,
    people,
    templates,
)
from ..storage.visit_pages import Visit, seen_within, visits_in
from .routes import Stop, route_of
from .summary import Summary, summarise
from .visit_table import visit_table

log = logging.getLogger(__name__)
_VISITS_A_READ = 20_000


@dataclass(frozen=True)
class Person:
    """One entry of `Gallery.people`."""

    name: str
    """Their name, or their anonymous id."""
    observations: int
    """How many are stored of them."""
    templates: dict[str, int]
    """How many templates each cue has of them."""
    last_seen: float
    """The time of their latest observation, in seconds since 1970."""
    expires: float | None
    """When an anonymous person will be erased; None for one with a name."""


@dataclass(frozen=True)
class Sighting:
    """One stored observation: enrolled, or seen by `watch`."""

    id: int
    """Its number in the gallery."""
    source: str
    """Its file or address."""
    camera: str | None
    """The camera that saw it."""
    time: float
    """When, in seconds since 1970."""
    quality: dict[str, float]
    """The quality of each cue's template."""
    seconds: float | None
    """How long `watch` followed the person."""


class GalleryQueries:
    """The methods of `GalleryAdmin` that only read."""

    _database: Database
    label: str

    def people(
        self,
        *,
        containing: str = "",
        named: bool | None = None,
        after: str = "",
        limit: int | None = None,
    ) -> list[Person]:
        """Everyone, by name, or a page of them. `containing` ignores case and accents.

        `named` picks those with a name, or the anonymous.
        """
        chosen = sa.select(*people.c["id", "name", "expires"]).where(people.c.name > after)
        if containing:
            chosen = chosen.where(people.c.folded.contains(folded(containing), autoescape=True))
        if named is not None:
            # As an expression: by its index, SQLite would sort everyone for one page.
            expires = people.c.expires + 0
            chosen = chosen.where(expires.is_(None) if named else expires.is_not(None))
        person = observations.c.person_id
        last = sa.select(person, sa.func.count(), sa.func.max(observations.c.time)).group_by(person)
        counts = sa.select(person, templates.c.cue, sa.func.count()).join(templates)
        counts = counts.where(templates.c.data.is_not(None)).group_by(person, templates.c.cue)
        per_cue: dict[int, dict[str, int]] = defaultdict(dict)
        with self._database.reading() as connection:
            rows = connection.execute(chosen.order_by(people.c.name).limit(limit)).all()
            own = sa.true() if limit is None else among(person, [row.id for row in rows])
            for id_, cue, count in connection.execute(counts.where(own)):
                per_cue[id_][cue] = count
            totals = {id_: rest for id_, *rest in connection.execute(last.where(own))}
        return [
            Person(name, totals[id_][0], per_cue[id_], totals[id_][1], expires)
            for id_, name, expires in rows
            if id_ in totals
        ]

    def merged(self, name: str) -> list[str]:
        """The names that were merged into this person, the latest first."""
        with self._database.reading() as connection:
            return merged_into(connection, id_of(connection, name))

    def sightings(
        self,
        name: str,
        camera: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> list[Sighting]:
        """A person's observations, oldest first. The filters are those of `visits`."""
        with self._database.reading() as connection:
            query = sa.select(observations, *templates.c["cue", "quality"]).outerjoin(templates)
            query = query.where(*seen_within(connection, name, camera, span_of(since, until)))
            found: dict[int, Sighting] = {}
            for row in connection.execute(query.order_by(observations.c.time, observations.c.id)):
                new = Sighting(row.id, row.source, row.camera, row.time, {}, row.seconds)
                if row.quality is not None:
                    found.get(row.id, new).quality[row.cue] = row.quality
                found.setdefault(row.id, new)
            return list(found.values())

    def visits(
        self,
        person: str | None = None,
        camera: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        after: str | None = None,
        limit: int | None = None,
    ) -> list[Visit]:
        """The tracks that `watch` stored, oldest first; with `limit`, a page of them.

        A visit counts if any of it lies from `since` up to `until`, which may be like "2h" or
        "09:00" too. `after` is the `cursor` of the last visit of the page before.
        """
        return list(self._visits_of(person, camera, span_of(since, until), after, limit))

    def visits_as_csv(
        self,
        person: str | None = None,
        camera: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        after: str | None = None,
        limit: int | None = None,
        zone: tzinfo | None = None,
    ) -> Iterator[str]:
        """The same as CSV, in pieces. Times are in `zone`, by default the machine's."""
        return visit_table(
            self._visits_of(person, camera, span_of(since, until), after, limit), zone
        )

    def route(
        self, person: str, *, since: Moment | None = None, until: Moment | None = None
    ) -> list[Stop]:
        """The cameras that a person passed, in order, with their time at each."""
        return route_of(self.visits(person, since=since, until=until))

    def summary(
        self,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        sightings: Collection[int] | None = None,
        zone: tzinfo | None = None,
    ) -> Summary:
        """Distinct people by hour and camera, lengths of stay, and flows between cameras.

        `sightings` picks the visits by id, as `watch`'s events give them. The hours are those of
        `zone`, by default the machine's.
        """
        span = span_of(since, until)
        return summarise(self._routes(span, sightings), span, zone)

    def summary_page(
        self,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        sightings: Collection[int] | None = None,
    ) -> str:
        """An HTML page with the plots of `summary`, and people's routes with their pictures."""
        routes = self._routes(span := span_of(since, until), sightings)
        summary = summarise(routes, span, None)
        return render(
            "routes.html", title="Who passed", summary=summary, routes=routes, picture=self.picture
        )

    def picture(self, of: Sighting | int | str) -> Image | None:
        """The thumbnail of a sighting, given also by its id; or, by name, a person's latest."""
        query = sa.select(kept.c.data)
        with self._database.reading() as connection:
            if isinstance(of, str):
                query = query.join(observations).filter_by(person_id=id_of(connection, of))
                query = query.order_by(*map(sa.desc, observations.c["is_reference", "time", "id"]))
            else:
                query = query.filter_by(observation_id=of.id if isinstance(of, Sighting) else of)
            data = connection.scalar(query.limit(1))
        try:
            return unpack_observation(data).picture() if data else None
        except Exception as error:
            log.warning("%s: a kept picture is damaged: %s", self.label, explain(error))
            return None

    def _routes(self, span: Span, sightings: Collection[int] | None) -> dict[str, list[Stop]]:
        visits = defaultdict(list)
        chosen = [] if sightings is None else [among(observations.c.id, sightings)]
        for visit in self._visits_of(None, None, span, None, None, *chosen):
            visits[visit.person].append(visit)
        return {person: route_of(own) for person, own in visits.items()}

    def _visits_of(
        self,
        person: str | None,
        camera: str | None,
        span: Span,
        after: str | None,
        limit: int | None,
        *chosen: sa.ColumnElement[bool],
    ) -> Iterator[Visit]:
        """Read in pages, so that no writer waits for all of them."""
        with self._database.reading() as connection:
            where = [*seen_within(connection, person, camera, (None, span[1])), *chosen]
        left = sys.maxsize if limit is None else limit
        while (size := min(left, _VISITS_A_READ)) > 0:
            with self._database.reading() as connection:
                page = visits_in(connection, where, span[0], after, size)
            yield from page
            if len(page) < size:
                return
            after, left = page[-1].cursor, left - size
