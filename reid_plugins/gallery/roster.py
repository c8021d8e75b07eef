"""Managing the people of a gallery. None of it needs a cue."""

import os
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from ..contracts.arrays import Image
from ..errors import ConfigError, GalleryError, InputError, unknown_name
from ..files import replacing
from ..matching.site import SiteCalibration
from . import store
from .database import Database, get_setting, set_setting
from .packing import unpack_observation
from .schema import kept, observations, people, templates

CALIBRATION = "calibration"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Person:
    name: str
    observations: int
    templates: dict[str, int]
    """How many each cue has."""
    last_seen: float
    expires: float | None
    """When an anonymous person will be erased."""


@dataclass(frozen=True)
class Sighting:
    """One stored observation: enrolled, or seen by `watch`."""

    id: int
    source: str
    camera: str | None
    time: float
    quality: dict[str, float]
    """Of each cue's template."""
    seconds: float | None
    """How long `watch` followed the person."""


def clean_name(name: str, what: str = "name") -> str:
    """macOS spells accents in file names apart from their letters; both spellings are one name."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"a {what} must have 1 to {_LONGEST_NAME} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"{name!a}: a {what} must be valid text with no control characters")
    return name


def read_calibration(connection: sa.Connection) -> SiteCalibration:
    return SiteCalibration.model_validate(get_setting(connection, CALIBRATION) or {})


class Roster:
    def __init__(self, location: str | os.PathLike[str], *, create: bool = True) -> None:
        self._database = Database(location, create)
        self._expire()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def people(self) -> list[Person]:
        """Everyone, by name."""
        counts = sa.select(
            observations.c.person_id, templates.c.cue, sa.func.count(templates.c.data)
        )
        summary = sa.select(people, sa.func.count(), sa.func.max(observations.c.time))
        per_cue: dict[int, dict[str, int]] = defaultdict(dict)
        with self._database.reading() as connection:
            counts = counts.join(templates).group_by(observations.c.person_id, templates.c.cue)
            for person, cue, count in connection.execute(counts):
                if count:
                    per_cue[person][cue] = count
            summary = summary.join(observations).group_by(people.c.id).order_by(people.c.name)
            rows = connection.execute(summary)
            return [
                Person(name, count, per_cue[id_], last, end) for id_, name, end, count, last in rows
            ]

    def sightings(self, name: str) -> list[Sighting]:
        """A person's observations, oldest first."""
        with self._database.reading() as connection:
            query = sa.select(observations, *templates.c["cue", "quality"]).outerjoin(templates)
            query = query.where(observations.c.person_id == _id_of(connection, name))
            found: dict[int, Sighting] = {}
            for row in connection.execute(query.order_by(observations.c.time, observations.c.id)):
                new = Sighting(row.id, row.source, row.camera, row.time, {}, row.seconds)
                if row.quality is not None:
                    found.get(row.id, new).quality[row.cue] = row.quality
                found.setdefault(row.id, new)
            return list(found.values())

    def picture(self, sighting: Sighting) -> Image | None:
        """Its thumbnail, if one was kept."""
        with self._database.reading() as connection:
            data = connection.scalar(sa.select(kept.c.data).filter_by(observation_id=sighting.id))
        return unpack_observation(data).picture() if data else None

    def calibration(self) -> SiteCalibration:
        """What `calibrate` has learned."""
        with self._database.reading() as connection:
            return read_calibration(connection)

    def set_calibration(self, site: SiteCalibration | None) -> None:
        with self._database.writing() as connection:
            set_setting(connection, CALIBRATION, site.model_dump() if site else None)

    def rename(self, name: str, new_name: str) -> None:
        """An anonymous person who is given a name no longer expires."""
        new_name = clean_name(new_name)
        with self._database.erasing() as connection:
            person = _id_of(connection, name)
            if connection.scalar(sa.select(people.c.id).filter_by(name=new_name)) not in (
                None,
                person,
            ):
                raise GalleryError(f"'{new_name}' is already enrolled: merge joins two people")
            connection.execute(
                people.update().filter_by(id=person).values(name=new_name, expires=None)
            )

    def merge(self, name: str, into: str) -> None:
        """Give all of one person's observations to another."""
        with self._database.erasing() as connection:
            source, target = _id_of(connection, name), _id_of(connection, into)
            if source == target:
                raise GalleryError(f"cannot merge '{name}' into itself")
            other = observations.alias()
            shared = observations.c.digest.in_(
                sa.select(other.c.digest).filter_by(person_id=target)
            )
            move = observations.update().filter_by(person_id=source).where(~shared)
            connection.execute(move.values(person_id=target))
            if connection.scalar(sa.select(people.c.expires).filter_by(id=source)) is None:
                connection.execute(people.update().filter_by(id=target).values(expires=None))
            connection.execute(people.delete().filter_by(id=source))

    def forget(self, *names: str) -> None:
        """Erase these people, and their bytes from the file."""
        with self._database.erasing() as connection:
            for person in [_id_of(connection, name) for name in names]:
                connection.execute(people.delete().filter_by(id=person))

    def prune(self, older_than: timedelta, *, dry_run: bool = False) -> int:
        """Erase old observations, and people left with none. Counts the observations."""
        is_old = observations.c.time < time.time() - older_than.total_seconds()
        with self._database.reading() as connection:
            count = connection.scalar(sa.select(sa.func.count()).where(is_old)) or 0
        if count and not dry_run:
            with self._database.erasing() as connection:
                count = connection.execute(observations.delete().where(is_old)).rowcount
                seen = sa.select(observations.c.person_id)
                connection.execute(people.delete().where(people.c.id.not_in(seen)))
        return count

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write everything to a new file, which is itself a gallery. Counts the observations."""
        target = Path(path)
        if target.exists():
            raise ConfigError(f"{target} already exists: export does not overwrite")
        with replacing(target) as partial, Roster(partial) as copy:
            return copy._absorb(self._database)

    def import_from(self, path: str | os.PathLike[str]) -> int:
        """Add an export, all or nothing; people of one name are one. Counts new observations."""
        if os.path.isfile(path) and not os.path.getsize(path):
            raise GalleryError(f"{os.fspath(path)}: the file is empty")
        with closing(Database(path, create=False)) as source:
            if source.path.samefile(self._database.path):
                raise ConfigError(f"{source.path}: cannot import a gallery into itself")
            return self._absorb(source)

    def _expire(self) -> None:
        is_due = people.c.expires <= time.time()
        with self._database.reading() as connection:
            due = connection.scalar(sa.select(people.c.id).where(is_due).limit(1))
        if due is not None and os.access(self._database.path, os.W_OK):
            with self._database.erasing() as connection:
                connection.execute(people.delete().where(is_due))

    def _absorb(self, source: Database) -> int:
        with self._database.writing() as ours:
            before = _fingerprints(ours)
            count = sum(store.add(ours, page) for page in _pages(source, ours))
            for cue, made_by in _fingerprints(ours).items():
                if cue in before and made_by - before[cue]:
                    raise GalleryError(
                        f"{source.path}: its '{cue}' templates were made with other options or "
                        "weights than this gallery's: run `reid gallery reindex` on one of them"
                    )
        return count


def _pages(source: Database, target: sa.Connection) -> Iterator[list[store.Record]]:
    """The source's records; its calibration goes along unless the target has its own."""
    with source.reading() as theirs:
        calibration = get_setting(theirs, CALIBRATION)
        yield from store.pages(theirs)
    set_setting(target, CALIBRATION, get_setting(target, CALIBRATION) or calibration)


def _fingerprints(connection: sa.Connection) -> dict[str, set[str]]:
    found = defaultdict(set)
    query = sa.select(*templates.c["cue", "fingerprint"]).where(templates.c.data.is_not(None))
    for cue, fingerprint in connection.execute(query.distinct()):
        found[cue].add(fingerprint)
    return found


def _id_of(connection: sa.Connection, name: str) -> int:
    found: int | None = connection.scalar(sa.select(people.c.id).filter_by(name=clean_name(name)))
    if found is None:
        raise GalleryError(
            unknown_name("person", name, connection.scalars(sa.select(people.c.name)))
        )
    return found
