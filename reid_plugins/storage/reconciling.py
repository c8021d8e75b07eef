"""Matches the people of an imported gallery to this one's: by lasting id, or else by name."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from ..contracts.errors import GalleryError
from .people import merge_people, rename_person
from .schema import identities, insert_rows, people


def reconcile_people(
    theirs: sa.Connection, ours: sa.Connection, label: str
) -> tuple[dict[str, int], set[str]]:
    """Adds the people who are new here.

    Gives our id for each of their names, and the names of those whom we know by a lasting id.
    """
    uids = theirs.execute(sa.select(identities.c.uid, people.c.name).join(people)).all()
    incoming = theirs.execute(sa.select(people).order_by(people.c.id)).all()
    our_people = _by_uid(ours)
    matches: dict[str, list[Any]] = defaultdict(list)
    for uid, name in uids:
        if uid in our_people:
            matches[name].append(our_people[uid])
    known, claimed = set(matches), {each.id for own in matches.values() for each in own}
    namesakes = {each.name: each for each in our_people.values()}

    new, homes = [], {}
    for person in incoming:
        own, namesake = matches[person.name], namesakes.get(person.name)
        if namesake and namesake.id not in claimed and all(each.expires for each in own):
            own.append(namesake)
        if own:
            homes[person.name] = _join(ours, person, own, is_name_free=not namesake)
        elif namesake:
            raise GalleryError(
                f"{label}: its '{person.name}' is not this gallery's, whom it knows under another "
                "name: rename one of the two first; nothing was imported"
            )
        else:
            new.append({"name": person.name, "expires": person.expires})
    insert_rows(ours, people, new)
    ids: dict[str, int] = dict(ours.execute(sa.select(*people.c["name", "id"])).all())
    # By uid, since a later join may have merged someone's home into another.
    now = _by_uid(ours) if homes else {}
    persons = {p.name: now[homes[p.name]].id if p.name in homes else ids[p.name] for p in incoming}
    rows = [{"uid": uid, "person_id": persons[name]} for uid, name in uids if uid not in our_people]
    insert_rows(ours, identities, rows)
    return persons, known


def _by_uid(connection: sa.Connection) -> dict[int, Any]:
    query = sa.select(people, identities.c.uid).join(identities)
    return {row.uid: row for row in connection.execute(query)}


def _join(ours: sa.Connection, person: Any, own: list[Any], is_name_free: bool) -> int:
    """The uid of whom `person` joins. Our name for them stays, but a name beats an anonymous id."""
    home = min(own, key=lambda each: (each.expires is not None, each.name != person.name))
    if person.expires is None and (home.expires is None or is_name_free):
        if home.expires is not None:
            rename_person(ours, home.id, person.name)
        for double in {each.id for each in own if each.expires} - {home.id}:
            merge_people(ours, double, home.id)
    return int(home.uid)
