"""Finds people by name, and renames, merges and splits them."""

from collections.abc import Collection

import sqlalchemy as sa

from ..contracts.errors import GalleryError, NotFoundError, unknown_name
from ..io.names import clean_name, folded
from .records import add_people, make_references, repeats
from .schema import (
    among,
    audit,
    events,
    identities,
    merges,
    observations,
    people,
    reviews,
    templates,
)

_NEIGHBOURS = 1000
OWNERS = (
    *(table.c.person_id for table in (observations, reviews, events, identities, merges)),
    audit.c.person,
)
"""Each column that says whose a row is."""


def find_person(connection: sa.Connection, name: str) -> int | None:
    found: int | None = connection.scalar(sa.select(people.c.id).filter_by(name=name))
    return found


def id_of(connection: sa.Connection, name: str) -> int:
    if (found := find_person(connection, name := clean_name(name))) is not None:
        return found
    column = people.c.name
    sides = (column > name, column.asc()), (column < name, column.desc())
    queries = (sa.select(column).where(side).order_by(by).limit(_NEIGHBOURS) for side, by in sides)
    near = [each for query in queries for each in connection.scalars(query)]
    raise NotFoundError(unknown_name("person", name, near))


def rename_person(connection: sa.Connection, person: int, name: str) -> None:
    """Give a person a name. If they were anonymous, they no longer expire."""
    named = {"name": name, "folded": folded(name), "expires": None}
    connection.execute(people.update().filter_by(id=person).values(named))
    ensure_reference(connection, person)


def merge_people(connection: sa.Connection, source: int, target: int) -> None:
    """Move all of `source` to `target`, which lasts as long as either would have."""
    ends = sa.select(people.c.expires).where(people.c.id.in_([source, target]))
    expires = max(connection.scalars(ends), key=lambda end: float("inf") if end is None else end)
    other = observations.alias()
    is_repeat = sa.exists().where(other.c.person_id == target, repeats(observations, other))
    # A reference is kept even where the target has the same picture as a mere sighting.
    is_repeat = is_repeat.where(other.c.is_reference | ~observations.c.is_reference)
    connection.execute(observations.delete().filter_by(person_id=source).where(is_repeat))
    for column in OWNERS:
        connection.execute(column.table.update().where(column == source).values({column: target}))
    connection.execute(people.update().filter_by(id=target).values(expires=expires))
    connection.execute(people.delete().filter_by(id=source))


def split_person(
    connection: sa.Connection, source: int, moved: Collection[int], new_name: str
) -> None:
    own = set(connection.scalars(sa.select(observations.c.id).filter_by(person_id=source)))
    if strays := set(moved) - own:
        raise NotFoundError(f"sighting {min(strays)} is not this person's")
    if not 0 < len(set(moved)) < len(own):
        raise GalleryError("choose some of the person's sightings, but not all: that is a rename")
    target = add_people(connection, {new_name: None})[new_name]
    move = observations.update().where(among(observations.c.id, moved))
    connection.execute(move.values(person_id=target))
    undone = reviews.update().where(among(reviews.c.observation_id, moved))
    connection.execute(undone.filter_by(person_id=source).values(is_same=False))
    for person in (source, target):
        ensure_reference(connection, person)


def ensure_reference(connection: sa.Connection, person: int) -> None:
    """Make the latest sighting a reference, if the person has none to be matched against."""
    id_, is_reference, time = observations.c["id", "is_reference", "time"]
    has_template = sa.exists().where(templates.c.observation_id == id_, templates.c.written >= 0)
    query = sa.select(id_, is_reference).filter_by(person_id=person).where(has_template)
    best = connection.execute(query.order_by(*map(sa.desc, (is_reference, time, id_))).limit(1))
    if (first := best.first()) and not first.is_reference:
        make_references(connection, [first.id])
