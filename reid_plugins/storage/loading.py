"""Loads stored observations with their templates, to be matched against."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ..host.cues import Description
from ..scoring.entries import Probe
from .kinds import unpacked_templates
from .schema import among, observations, people, templates


@dataclass(frozen=True, eq=False, kw_only=True)
class GalleryEntry(Probe):
    """A stored observation with its person. The defaults are for a track not yet stored."""

    id: int = 0
    person: int = 0
    name: str = ""
    expires: float | None = None
    """Of the person, if they are anonymous."""
    digest: str = ""
    seconds: float | None = None
    """How long `watch` followed the person."""


def load(
    connection: sa.Connection, cues: Sequence[str], *where: sa.ColumnElement[bool]
) -> list[GalleryEntry]:
    """Load the observations that meet conditions, by person, with these cues' templates."""
    own = observations.c["id", "person_id", "source", "camera", "time", "digest", "seconds"]
    query = sa.select(*own, *people.c["name", "expires"]).join(people).where(*where)
    rows = connection.execute(query.order_by(*observations.c["person_id", "digest", "id"])).all()
    results: dict[int, dict[str, Description]] = {row[0]: {} for row in rows}
    query = sa.select(*templates.c["observation_id", "quality", "shape", "data"])
    query = query.where(among(templates.c.observation_id, results))
    for cue in cues if rows else ():
        found = connection.execute(
            query.where(templates.c.cue == cue, templates.c.data.is_not(None))
        ).all()
        for row, template in zip(found, unpacked_templates(cue, found), strict=True):
            results[row[0]][cue] = template
    return [
        GalleryEntry(
            source,
            camera,
            time,
            results[id_],
            id=id_,
            person=person,
            name=name,
            expires=expires,
            digest=digest,
            seconds=seconds,
        )
        for id_, person, source, camera, time, digest, seconds, name, expires in rows
    ]


def count_people(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(people).where(which)) or 0
