"""Moving observations from one person to another."""

from collections.abc import Collection

import sqlalchemy as sa

from ..errors import GalleryError, NotFoundError
from . import store
from .names import id_of
from .schema import audit, events, observations, people, reviews


def merge(connection: sa.Connection, source: int, target: int) -> None:
    other = observations.alias()
    shared = observations.c.digest.in_(sa.select(other.c.digest).filter_by(person_id=target))
    move = observations.update().filter_by(person_id=source).where(~shared)
    connection.execute(move.values(person_id=target))
    for column in (reviews.c.person_id, events.c.person_id, audit.c.person):
        connection.execute(column.table.update().where(column == source).values({column: target}))
    if connection.scalar(sa.select(people.c.expires).filter_by(id=source)) is None:
        connection.execute(people.update().filter_by(id=target).values(expires=None))
    connection.execute(people.delete().filter_by(id=source))


def split(connection: sa.Connection, source: int, moved: Collection[int], new_name: str) -> None:
    own = set(connection.scalars(sa.select(observations.c.id).filter_by(person_id=source)))
    if strays := set(moved) - own:
        raise NotFoundError(f"sighting {min(strays)} is not this person's")
    if not 0 < len(set(moved)) < len(own):
        raise GalleryError("choose some of the person's sightings, but not all: that is a rename")
    connection.execute(people.insert().values(name=new_name))
    target = id_of(connection, new_name)
    move = observations.update().where(store.among(observations.c.id, moved))
    connection.execute(move.values(person_id=target))
    undone = reviews.update().where(store.among(reviews.c.observation_id, moved))
    connection.execute(undone.filter_by(person_id=source).values(is_same=False))
    for person in (source, target):
        ensure_reference(connection, person)


def ensure_reference(connection: sa.Connection, person: int) -> None:
    """Someone with none could never be matched."""
    query = sa.select(*observations.c["id", "is_reference"]).filter_by(person_id=person)
    best = query.order_by(observations.c.is_reference.desc(), observations.c.id).limit(1)
    if not (first := connection.execute(best).one()).is_reference:
        store.promote(connection, [first.id])
