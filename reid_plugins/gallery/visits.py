"""What `watch` stores, and asks of what it has stored."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from ..matching.result import Candidate
from ..matching.site import SiteCalibration
from ..reading.folders import file_of
from . import names, reviews, store
from .database import Database, get_setting, set_setting
from .roster import CALIBRATION, read_calibration
from .schema import cameras, identities, observations, people

_LONGEST_VISIT = 86400


class Identity(NamedTuple):
    """A person in the gallery, as they are called at the moment."""

    uid: int
    name: str
    expires: float | None

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


class Visits:
    def __init__(self, database: Database, anonymous_for: timedelta) -> None:
        self._database, self._span = database, anonymous_for.total_seconds()

    def add(
        self, record: store.Record, *, is_new: bool, may_be: Sequence[Candidate] = ()
    ) -> int | None:
        """The sighting's id; None if the person, unless new, has been erased or renamed.

        Whoever it `may_be` is put to a reviewer.
        """
        # Rounded up, since each erasure rewrites the files.
        step = self._span / 144
        expires = math.ceil((time.time() + self._span) / step) * step
        with self._database.writing() as connection:
            if not (is_new or names.find(connection, record.name)):
                return None
            [sighting] = store.add(connection, [replace(record, expires=expires)]).ids
            reviews.ask(connection, sighting, may_be)
            return sighting

    def withdraw(self, name: str) -> None:
        """Erases an anonymous id that was made for one track alone, once that has a name."""
        count = sa.select(sa.func.count()).where(observations.c.person_id == people.c.id)
        is_unused = people.c.expires.is_not(None) & (count.scalar_subquery() == 1)
        with self._database.erasing(routine=True) as connection:
            connection.execute(people.delete().where(people.c.name == name, is_unused))

    def anonymous(self, candidates: Sequence[Candidate]) -> set[str]:
        listed = people.c.name.in_([each.identity for each in candidates])
        with self._database.reading() as connection:
            query = sa.select(people.c.name).where(listed, people.c.expires.is_not(None))
            return set(connection.scalars(query))

    def owner_of(self, digest: str) -> tuple[str, bool] | None:
        """Their name, and whether it is an anonymous id."""
        query = sa.select(people).join(observations).where(observations.c.digest == digest)
        with self._database.reading() as connection:
            owner = connection.execute(query).first()
        return (owner.name, owner.expires is not None) if owner else None

    def identity(self, who: str | int) -> Identity | None:
        """By name or by uid; None if they have been erased."""
        is_them = people.c.name == who if isinstance(who, str) else identities.c.uid == who
        query = sa.select(identities.c.uid, *people.c["name", "expires"]).join(people)
        with self._database.reading() as connection:
            row = connection.execute(query.where(is_them).limit(1)).first()
        return Identity(*row) if row else None

    def claim_camera(self, choices: Iterable[str], origin: str) -> str:
        """The first of the names that is this source's already or nobody's; it is so from now."""
        with self._database.writing(affects_matching=False) as connection:
            for name in choices:
                owner = connection.scalar(sa.select(cameras.c.origin).filter_by(name=name))
                if owner is None:
                    connection.execute(cameras.insert().values(name=name, origin=origin))
                if owner in (None, origin):
                    break
        return name

    def around(
        self, start: float, end: float, gaps: Mapping[str, float], source: str | None = None
    ) -> set[str]:
        """Who was at each camera, and in `source`, within so many seconds of this span."""
        begins, seconds, camera = observations.c["time", "seconds", "camera"]
        query = sa.select(people.c.name).join(observations)
        query = query if source is None else query.where(observations.c.source == file_of(source))
        with self._database.reading() as connection:
            return {
                name
                for other, gap in gaps.items()
                for name in connection.scalars(
                    query.where(
                        camera == other,
                        begins.between(start - gap - _LONGEST_VISIT, end + gap),
                        begins + seconds >= start - gap,
                    )
                )
            }

    def learn(self, learned: SiteCalibration) -> None:
        """Adds camera means and non-matching scores to the site's calibration."""
        with self._database.writing() as connection:
            site = read_calibration(connection)
            for fingerprint, means in learned.camera_means.items():
                site.camera_means.setdefault(fingerprint, {}).update(means)
            site.apart.update(learned.apart)
            set_setting(connection, CALIBRATION, site.model_dump())

    def is_finished(self, recording: str) -> bool:
        with self._database.reading() as connection:
            return bool(get_setting(connection, f"watched {recording}"))

    def finish(self, recording: str) -> None:
        with self._database.writing(affects_matching=False) as connection:
            set_setting(connection, f"watched {recording}", True)
