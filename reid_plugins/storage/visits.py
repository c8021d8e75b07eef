"""The reads and writes of `watch`: sightings, anonymous ids and camera names."""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from ..io.names import anonymous_name
from . import reviews, schema
from .database import Database
from .loading import GalleryEntry, load
from .people import ensure_reference, find_person, merge_people
from .records import Record, add_people, add_records, make_references, put_attributes, put_templates
from .schema import among, cameras, identities, is_anonymous, is_named, kept, observations, people
from .settings import get_setting, set_setting, state_of
from .visit_pages import LONGEST_VISIT

_LATEST_TRACKS, _MOST_REFERENCES = 500, 12


class Identity(NamedTuple):
    """A person in the gallery, as they are called at the moment."""

    uid: int
    name: str
    expires: float | None

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


class Visits:
    """Stores tracks as sightings, and answers what `watch` asks about earlier ones."""

    def __init__(self, database: Database, anonymous_for: timedelta) -> None:
        self._database, self._span = database, anonymous_for.total_seconds()

    def add(self, record: Record, *, is_new: bool = False) -> int | None:
        """Store a sighting and give its id; None if its person has just been erased or renamed."""
        with self._database.writing() as connection:
            if not ((person := find_person(connection, record.name)) or is_new):
                return None
            is_reference = record.is_reference and (not person or _has_room(connection, person))
            own = replace(record, expires=self._expiry(), is_reference=is_reference)
            return add_records(connection, [own]).ids[0]

    def update(self, sighting: int, record: Record) -> None:
        """Extend the sighting of a track that goes on. Its digest stays, so a rerun knows it."""
        longer = observations.update().filter_by(id=sighting).values(seconds=record.seconds)
        with self._database.writing() as connection:
            if connection.execute(longer.where(observations.c.seconds < record.seconds)).rowcount:
                put_templates(connection, {sighting: record.templates})
                if record.attributes:
                    put_attributes(connection, {sighting: record.attributes})
                if record.kept:
                    connection.execute(
                        kept.update().filter_by(observation_id=sighting).values(data=record.kept)
                    )

    def ask(self, sighting: int, may_be: reviews.Leads) -> None:
        """Puts to a reviewer whether it is one of these people."""
        with self._database.writing(affects_matching=False) as connection:
            if connection.scalar(sa.select(observations.c.id).filter_by(id=sighting)):
                reviews.ask(connection, sighting, may_be)

    def hold(self, probe: Record, may_be: reviews.Leads) -> int | None:
        """Keep a probe for a reviewer, and give its sighting; None if it is enrolled already."""
        name, id_ = anonymous_name(probe.digest), observations.c.id
        with self._database.writing() as connection:
            same = sa.select(id_, people.c.name, is_named).join(people)
            found = connection.execute(same.where(observations.c.digest == probe.digest)).all()
            if any(has_name for *_, has_name in found):
                return None
            if sighting := next((row.id for row in found if row.name == name), None):
                # Asked again, perhaps with its camera: the new question replaces the old one.
                place = {"camera": probe.camera, "time": probe.time, "is_dated": probe.is_dated}
                connection.execute(observations.update().filter_by(id=sighting).values(place))
                reviews.drop_questions(connection, sighting)
            else:
                held = replace(probe, name=name, is_reference=False, expires=self._expiry())
                [sighting] = add_records(connection, [held]).ids
            reviews.ask(connection, sighting, may_be)
        return int(sighting)

    def regroup(
        self, moves: Sequence[tuple[GalleryEntry, str, bool]], merges: Mapping[str, str]
    ) -> int:
        """Gives tracks to names or anonymous ids, then joins ids. Counts the tracks moved.

        What someone else has changed in the meantime is left as it is.
        """
        count, left = 0, dict[int, int]()
        with self._database.writing() as connection:
            for track, name, has_no_name in moves:
                owner = (
                    sa.select(people.c.name).join(observations).where(observations.c.id == track.id)
                )
                if connection.scalar(owner) != track.name:
                    continue
                if has_no_name:
                    add_people(connection, {name: track.expires or self._expiry()})
                if target := find_person(connection, name):
                    moved = observations.update().filter_by(id=track.id)
                    connection.execute(moved.values(person_id=target, is_reference=False))
                    if has_no_name and _has_room(connection, target):
                        make_references(connection, [track.id])
                    count, left[track.person] = count + 1, target
            for source, target in left.items():
                if connection.scalar(
                    sa.select(observations.c.id).filter_by(person_id=source).limit(1)
                ):
                    ensure_reference(connection, source)
                else:
                    merge_people(connection, source, target)
            for pair in merges.items():
                found = sa.select(*people.c["name", "id"]).where(
                    people.c.name.in_(pair), is_anonymous
                )
                if len(ids := dict[str, int](connection.execute(found).all())) == 2:
                    merge_people(connection, ids[pair[0]], ids[pair[1]])
        return count

    def free_name(self, digest: str, taken: Collection[str]) -> str:
        with self._database.reading() as connection:
            while (name := anonymous_name(digest)) in taken or find_person(connection, name):
                digest = hashlib.sha256(digest.encode()).hexdigest()
        return name

    def with_digest(self, digest: str) -> GalleryEntry | None:
        with self._database.reading() as connection:
            return next(iter(load(connection, (), observations.c.digest == digest)), None)

    def around(self, tracks: Sequence[GalleryEntry], reach: float) -> list[GalleryEntry]:
        """The stored tracks within so many seconds of any of these, without their templates."""
        begins, seconds = observations.c["time", "seconds"]
        spans = [(t.time - reach, t.time + t.seconds + reach) for t in tracks if t.seconds]
        if not spans:
            return []
        with self._database.reading() as connection:
            near = (
                sa.select(observations.c.id).where(
                    begins.between(start - LONGEST_VISIT, end), begins + seconds >= start
                )
                for start, end in spans
            )
            ids = {id_ for query in near for id_ in connection.scalars(query)}
            return load(connection, (), among(observations.c.id, ids))

    def latest(self, persons: Collection[int]) -> list[GalleryEntry]:
        """The latest tracks of these people, without their templates."""
        own = sa.select(observations.c.id).where(among(observations.c.person_id, persons))
        own = own.where(observations.c.seconds > 0).order_by(observations.c.id.desc())
        with self._database.reading() as connection:
            ids = connection.scalars(own.limit(_LATEST_TRACKS)).all()
            return load(connection, (), among(observations.c.id, ids))

    def rejected(self, sightings: Collection[int]) -> dict[int, set[str]]:
        """Whom a reviewer has said that each is not."""
        sighting, found = schema.reviews.c.observation_id, defaultdict(set)
        query = sa.select(sighting, people.c.name).join(people).where(~schema.reviews.c.is_same)
        with self._database.reading() as connection:
            for id_, name in connection.execute(query.where(among(sighting, sightings))):
                found[id_].add(name)
        return found

    def owners(self, sightings: Collection[int]) -> dict[int, Identity]:
        query = sa.select(observations.c.id, identities.c.uid, *people.c["name", "expires"])
        query = query.select_from(observations.join(people).join(identities))
        with self._database.reading() as connection:
            rows = connection.execute(query.where(among(observations.c.id, sightings)))
            return {id_: Identity(*rest) for id_, *rest in rows}

    def last_erasure(self) -> int:
        """A number that changes with each erasure, and when a user changes people."""
        with self._database.reading() as connection:
            return int(state_of(connection).erased)

    def identity(self, who: str | int) -> Identity | None:
        """Look a person up by name or by uid; None if they have been erased."""
        is_them = people.c.name == who if isinstance(who, str) else identities.c.uid == who
        query = sa.select(identities.c.uid, *people.c["name", "expires"]).join(people)
        with self._database.reading() as connection:
            row = connection.execute(query.where(is_them).limit(1)).first()
        return Identity(*row) if row else None

    def claim_camera(self, choices: Iterable[str], origin: str) -> str:
        """Reserve for a source the first name that is free or already its own."""
        with self._database.writing(affects_matching=False) as connection:
            for name in choices:
                owner = connection.scalar(sa.select(cameras.c.origin).filter_by(name=name))
                if owner is None:
                    connection.execute(cameras.insert().values(name=name, origin=origin))
                if owner in (None, origin):
                    break
        return name

    def is_finished(self, recording: str) -> bool:
        with self._database.reading() as connection:
            return bool(get_setting(connection, f"watched {recording}"))

    def finish(self, recording: str) -> None:
        with self._database.writing(affects_matching=False) as connection:
            set_setting(connection, f"watched {recording}", True)

    def _expiry(self) -> float:
        # Rounded up, since each erasure rewrites the files.
        step = self._span / 144
        return math.ceil((time.time() + self._span) / step) * step


def _has_room(connection: sa.Connection, person: int) -> bool:
    """Whether an anonymous id may have another reference. The limit bounds the work."""
    own = sa.select(observations.c.id).filter_by(person_id=person, is_reference=True)
    return connection.scalar(own.offset(_MOST_REFERENCES - 1).limit(1)) is None
