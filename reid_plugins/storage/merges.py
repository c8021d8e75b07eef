"""Merges two people on a user's word, and keeps what it takes to part them again."""

from dataclasses import replace

import sqlalchemy as sa

from ..contracts.errors import GalleryError, NotFoundError
from .people import OWNERS, ensure_reference, find_person, merge_people
from .records import add_records, record_pages
from .schema import among, merges, observations, people


def merge_undoably(connection: sa.Connection, source: int, target: int) -> None:
    before = connection.execute(sa.select(people).filter_by(id=source)).one()
    rows = {
        owner.table.name: connection.scalars(sa.select(_key(owner)).where(owner == source)).all()
        for owner in OWNERS
    }
    theirs = sa.select(observations.c.digest).where(among(observations.c.id, rows["observations"]))
    digests = set(connection.scalars(theirs))
    merge_people(connection, source, target)
    # A picture that both had is kept once.
    shared = sorted(digests - set(connection.scalars(theirs)))
    undo = {"id": source, "expires": before.expires, "rows": rows, "shared": shared}
    connection.execute(merges.insert().values(person_id=target, name=before.name, undo=undo))


def merged_into(connection: sa.Connection, person: int) -> list[str]:
    """The names that were merged into a person, the latest first."""
    own = sa.select(merges.c.name).filter_by(person_id=person)
    return list(connection.scalars(own.order_by(merges.c.id.desc())))


def undo_merge(connection: sa.Connection, target: int, label: str) -> str:
    """Undo the latest merge into a person, and give the name that is back."""
    own = sa.select(merges).filter_by(person_id=target).order_by(merges.c.id.desc())
    if not (merge := connection.execute(own.limit(1)).first()):
        raise NotFoundError(f"nobody has been merged into '{label}'")
    if find_person(connection, merge.name):
        raise GalleryError(f"someone else is now called '{merge.name}': rename them first")
    source, undo = merge.undo["id"], merge.undo
    connection.execute(merges.delete().filter_by(id=merge.id))
    connection.execute(people.insert().values(id=source, name=merge.name, expires=undo["expires"]))
    for owner in OWNERS:
        moved = owner == target, among(_key(owner), undo["rows"][owner.table.name])
        connection.execute(owner.table.update().where(*moved).values({owner: source}))
    shared = observations.c.person_id == target, observations.c.digest.in_(undo["shared"])
    for page in list(record_pages(connection, *shared)):
        add_records(connection, [replace(each, name=merge.name) for each in page.values()])
    for person in (source, target):
        if not connection.scalar(sa.select(observations.c.id).filter_by(person_id=person).limit(1)):
            raise GalleryError(f"only one of '{merge.name}' and '{label}' has anything left")
        ensure_reference(connection, person)
    return str(merge.name)


def _key(owner: sa.Column[int]) -> sa.ColumnElement[int]:
    [key] = owner.table.primary_key
    return key
