"""What `watch` stores, and asks of what it has stored."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from ..matching.site import SiteCalibration
from ..pipeline import Described, Pipeline
from . import store
from .database import Database, set_setting
from .enrolling import file_of, record_of
from .roster import CALIBRATION, read_calibration
from .schema import observations, people

_LONGEST_VISIT = 86400


class Visits:
    def __init__(self, database: Database, pipeline: Pipeline) -> None:
        self._database, self._pipeline = database, pipeline

    def add(self, item: Described[str], seconds: float, is_reference: bool, is_new: bool) -> bool:
        """False if the person, unless new, has been erased or renamed in the meantime."""
        record = record_of(item, self._pipeline, time.time())
        # Rounded up, since each erasure rewrites the file.
        span = self._pipeline.config.watch.anonymous_for.total_seconds()
        expires = math.ceil((time.time() + span) / (span / 144)) * span / 144
        with self._database.writing() as connection:
            if is_new or connection.scalar(sa.select(people.c.id).filter_by(name=item.tag)):
                store.add(
                    connection,
                    [replace(record, seconds=seconds, is_reference=is_reference, expires=expires)],
                )
                return True
        return False

    def withdraw(self, name: str) -> None:
        """Erases an anonymous id that was made for one track alone, once that has a name."""
        count = sa.select(sa.func.count()).where(observations.c.person_id == people.c.id)
        is_unused = people.c.expires.is_not(None) & (count.scalar_subquery() == 1)
        with self._database.erasing() as connection:
            connection.execute(people.delete().where(people.c.name == name, is_unused))

    def is_anonymous(self, name: str) -> bool:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(people.c.expires).filter_by(name=name)) is not None

    def owner_of(self, digest: str) -> str | None:
        query = sa.select(people.c.name).join(observations).where(observations.c.digest == digest)
        with self._database.reading() as connection:
            owner: str | None = connection.scalar(query)
        return owner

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
