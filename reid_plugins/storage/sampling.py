"""Draws the sample of people from which a site's camera means and cohort are estimated."""

from collections.abc import Sequence

import sqlalchemy as sa

from .kinds import TemplateKind, is_of
from .schema import among, is_named, observations, people, templates

WHOLE_UP_TO = 2048
"""A gallery of no more observations is matched whole, and a sample holds about as many."""
_FEWEST_PEOPLE, _LATEST_OBSERVATIONS, _MOST_TRACKS = 256, 4096, 512


def is_large(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> bool:
    beyond = sa.select(observations.c.id).join(people).where(*where).offset(WHOLE_UP_TO).limit(1)
    return connection.scalar(beyond) is not None


def named_people(connection: sa.Connection, kinds: Sequence[TemplateKind]) -> set[int]:
    """A sample with enough people for each cue. It goes by digest, so every copy agrees."""
    return {person for kind in kinds for person in _draw(connection, kind)}


def latest_tracks(connection: sa.Connection, newest: int) -> tuple[list[int], int]:
    """The latest track of each person and camera, and how many tracks there were."""
    id_, person, camera, seconds = observations.c["id", "person_id", "camera", "seconds"]
    query = sa.select(id_, person, camera).where(id_ > newest - _LATEST_OBSERVATIONS)
    rows = connection.execute(query.where(seconds.is_not(None)).order_by(id_)).all()
    chosen = sorted({(who, where): each for each, who, where in rows}.values())
    return chosen[-_MOST_TRACKS:], min(len(rows), _MOST_TRACKS)


def _draw(connection: sa.Connection, kind: TemplateKind) -> set[int]:
    person, is_enrolled = observations.c.person_id, observations.c.is_reference & is_named
    ids = sa.select(templates.c.observation_id).where(is_of(kind))
    if len(few := connection.scalars(ids.limit(WHOLE_UP_TO + 1)).all()) <= WHOLE_UP_TO:
        owners = sa.select(person).join(people).where(among(observations.c.id, few))
        return set(connection.scalars(owners.where(is_enrolled)))
    has_cue = sa.exists().where(
        templates.c.observation_id == observations.c.id,
        templates.c.cue == kind.cue,
        templates.c.written.is_not(None),
    )
    has_name = sa.exists().where(people.c.id == person, is_named)
    theirs = observations.alias()
    load = sa.select(sa.func.count()).where(theirs.c.person_id == person, theirs.c.is_reference)
    query = sa.select(person, load.scalar_subquery()).order_by(observations.c.digest)
    query = query.where(observations.c.is_reference, has_cue, has_name).limit(WHOLE_UP_TO)
    chosen, total = set[int](), 0
    # Fetched whole, since a cursor left open would lock the file against writers.
    for owner, count in connection.execute(query).all():
        if total >= WHOLE_UP_TO and len(chosen) >= _FEWEST_PEOPLE:
            break
        total += 0 if owner in chosen else count
        chosen.add(owner)
    return chosen
