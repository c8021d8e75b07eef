"""Deleting people and old observations, and counting what goes."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from .people import ensure_reference
from .schema import among, cameras, is_named, kept, observations, people, templates

_is_theirs = observations.c.person_id == people.c.id


@dataclass(frozen=True)
class Erasure:
    """How much an erasure has taken, or would take."""

    observations: int
    """The number of observations."""
    people: int
    """The number of people with a name."""
    anonymous: int
    """The number of anonymous ids."""

    def __str__(self) -> str:
        counts = (
            (self.observations, "observation", "observations"),
            (self.people, "named person", "named people"),
            (self.anonymous, "anonymous id", "anonymous ids"),
        )
        said = (f"{count} {one if count == 1 else many}" for count, one, many in counts if count)
        return ", ".join(said) or "0 observations"


def erase_people(
    connection: sa.Connection, who: sa.ColumnElement[bool], dry_run: bool = False
) -> Erasure:
    """Delete the people who meet a condition, with all that is stored of them."""
    theirs = observations.c.person_id.in_(sa.select(people.c.id).where(who).correlate(None))
    return _erase(connection, theirs, who, dry_run)


def erase_older(connection: sa.Connection, cutoff: float, dry_run: bool = False) -> Erasure:
    """Delete the observations from before `cutoff`, and the people who have no others."""
    is_old = observations.c.time < cutoff
    is_touched = people.c.id.in_(sa.select(observations.c.person_id).where(is_old))
    is_seen_since = sa.exists().where(_is_theirs, ~is_old)
    stay = sa.select(people.c.id).where(is_seen_since, _loses_references(cutoff))
    unmatchable = [] if dry_run else connection.scalars(stay).all()
    gone = connection.scalars(sa.select(people.c.id).where(is_touched, ~is_seen_since)).all()
    erasure = _erase(connection, is_old, among(people.c.id, gone), dry_run)
    for person in unmatchable:
        ensure_reference(connection, person)
    return erasure


def count_enrollments(connection: sa.Connection, cutoff: float) -> tuple[int, int]:
    """Count the named people who would lose every reference, and all named people."""
    named = sa.select(sa.func.count()).select_from(people).where(is_named)
    losing = connection.execute(named.where(_loses_references(cutoff))).scalar_one()
    return losing, connection.execute(named).scalar_one()


def erase_the_unfindable(connection: sa.Connection, persons: Collection[int]) -> list[str]:
    """Delete those of these people who have no template or kept copy left, and name them."""
    has_template = sa.exists().where(
        _is_theirs, templates.c.observation_id == observations.c.id, templates.c.data.is_not(None)
    )
    has_copy = sa.exists().where(_is_theirs, kept.c.observation_id == observations.c.id)
    is_chosen = among(people.c.id, persons)
    lost = sa.select(*people.c["id", "name"]).where(is_chosen, ~has_template, ~has_copy)
    names: dict[int, str] = dict(connection.execute(lost.order_by(people.c.name)).all())
    erase_people(connection, among(people.c.id, names))
    for person in connection.scalars(sa.select(people.c.id).where(is_chosen, is_named)).all():
        ensure_reference(connection, person)
    return list(names.values())


def _loses_references(cutoff: float) -> sa.ColumnElement[bool]:
    is_reference, time = observations.c["is_reference", "time"]
    losers = sa.select(observations.c.person_id).where(is_reference, time < cutoff)
    return people.c.id.in_(losers) & ~sa.exists().where(_is_theirs, is_reference, time >= cutoff)


def _erase(
    connection: sa.Connection,
    which: sa.ColumnElement[bool],
    who: sa.ColumnElement[bool],
    dry_run: bool,
) -> Erasure:
    by_camera = sa.select(observations.c.camera, sa.func.count()).where(which)
    counts = dict(connection.execute(by_camera.group_by(observations.c.camera)).all())
    totals = sa.select(sa.func.count(), sa.func.count(people.c.expires)).where(who)
    everyone, anonymous = connection.execute(totals).one()
    if not dry_run:
        connection.execute(observations.delete().where(which))
        connection.execute(people.delete().where(who))
        # A camera is named after its file, which may be named after a person.
        is_used = sa.exists().where(observations.c.camera == cameras.c.name)
        unused = cameras.delete().where(cameras.c.name == sa.bindparam("camera"), ~is_used)
        if touched := [{"camera": each} for each in counts if each]:
            connection.execute(unused, touched)
    return Erasure(sum(counts.values()), everyone - anonymous, anonymous)
