"""Manages a gallery's people without any cue: list, rename, merge, split, erase and export."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from ..contracts.arrays import Image
from ..contracts.errors import ConfigError, GalleryError, InputError, explain
from ..io.names import clean_name, is_anonymous_name
from ..io.output_checks import check_suffix
from ..io.outputs import replacing
from ..io.packing import unpack_observation
from ..io.times import Moment, bound_of, when
from ..scoring.calibrating import SiteCalibration
from ..storage.database import Database
from ..storage.erasing import Erasure, erase_older, erase_people
from ..storage.journal import Journal, add_entries, drop_tracks_of
from ..storage.leftovers import remove_leftovers, writing_in
from ..storage.people import find_person, id_of, merge_people, rename_person, split_person
from ..storage.retention import check_routine, end_hold
from ..storage.reviews import Reviews, waiting_on
from ..storage.schema import among, is_named, kept, observations, people, revision, templates
from ..storage.settings import (
    read_calibration,
    state_of,
    write_calibration,
)
from ..storage.tokens import Tokens
from ..storage.transfer import absorb
from ..storage.visit_pages import Visit, visits_in

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Person:
    """One entry of `Gallery.people`."""

    name: str
    """Their name, or their anonymous id."""
    observations: int
    """How many are stored of them."""
    templates: dict[str, int]
    """How many templates each cue has of them."""
    last_seen: float
    """The time of their latest observation, in seconds since 1970."""
    expires: float | None
    """When an anonymous person will be erased; None for one with a name."""


@dataclass(frozen=True)
class Sighting:
    """One stored observation: enrolled, or seen by `watch`."""

    id: int
    """Its number in the gallery."""
    source: str
    """Its file or address."""
    camera: str | None
    """The camera that saw it."""
    time: float
    """When, in seconds since 1970."""
    quality: dict[str, float]
    """The quality of each cue's template."""
    seconds: float | None
    """How long `watch` followed the person."""


class GalleryAdmin:
    """A gallery opened without cues, which is quick. `Gallery` has all its methods too."""

    def __init__(self, location: str | os.PathLike[str], *, create: bool = True) -> None:
        self._database = database = Database(location, create)
        self.label = database.label
        """Where it is, without any password."""
        self.reviews, self.journal = Reviews(database), Journal(database)
        self.tokens = Tokens(database)
        database.expire()
        database.finish_erasures()
        remove_leftovers(database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database. Leaving a `with` block does so too."""
        self._database.close()

    def people(
        self, *, containing: str = "", after: str = "", limit: int | None = None
    ) -> list[Person]:
        """Everyone, by name; or a page of those whose names contain a text."""
        chosen = sa.select(people).where(people.c.name > after)
        if containing:
            chosen = chosen.where(people.c.name.icontains(containing, autoescape=True))
        person = observations.c.person_id
        seen = sa.select(person, sa.func.count(), sa.func.max(observations.c.time)).group_by(person)
        counts = sa.select(person, templates.c.cue, sa.func.count()).join(templates)
        counts = counts.where(templates.c.data.is_not(None)).group_by(person, templates.c.cue)
        per_cue: dict[int, dict[str, int]] = defaultdict(dict)
        with self._database.reading() as connection:
            rows = connection.execute(chosen.order_by(people.c.name).limit(limit)).all()
            own = sa.true() if limit is None else among(person, [row.id for row in rows])
            for id_, cue, count in connection.execute(counts.where(own)):
                per_cue[id_][cue] = count
            totals = {id_: rest for id_, *rest in connection.execute(seen.where(own))}
        return [
            Person(name, totals[id_][0], per_cue[id_], totals[id_][1], expires)
            for id_, name, expires in rows
            if id_ in totals
        ]

    def sightings(self, name: str) -> list[Sighting]:
        """A person's observations, oldest first."""
        with self._database.reading() as connection:
            query = sa.select(observations, *templates.c["cue", "quality"]).outerjoin(templates)
            query = query.where(observations.c.person_id == id_of(connection, name))
            found: dict[int, Sighting] = {}
            for row in connection.execute(query.order_by(observations.c.time, observations.c.id)):
                new = Sighting(row.id, row.source, row.camera, row.time, {}, row.seconds)
                if row.quality is not None:
                    found.get(row.id, new).quality[row.cue] = row.quality
                found.setdefault(row.id, new)
            return list(found.values())

    def visits(
        self,
        person: str | None = None,
        camera: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        after: str | None = None,
        limit: int | None = None,
    ) -> list[Visit]:
        """The tracks that `watch` stored, oldest first; with `limit`, a page of them.

        A visit counts if any of it lies from `since` up to `until`, which may be like "2h" or
        "09:00" too. `after` is the `cursor` of the last visit of the page before.
        """
        begin, end = (None if each is None else bound_of(each) for each in (since, until))
        if begin is not None and end is not None and begin >= end:
            raise ConfigError(f"since, {when(begin)}, must be before until, {when(end)}")
        camera = None if camera is None else clean_name(camera, "camera name")
        with self._database.reading() as connection:
            return visits_in(connection, person, camera, (begin, end), after, limit)

    def picture(self, of: Sighting | int | str) -> Image | None:
        """The thumbnail of a sighting, given also by its id; or, by name, a person's latest."""
        query = sa.select(kept.c.data)
        with self._database.reading() as connection:
            if isinstance(of, str):
                query = query.join(observations).filter_by(person_id=id_of(connection, of))
                query = query.order_by(*map(sa.desc, observations.c["is_reference", "time", "id"]))
            else:
                query = query.filter_by(observation_id=of.id if isinstance(of, Sighting) else of)
            data = connection.scalar(query.limit(1))
        try:
            return unpack_observation(data).picture() if data else None
        except Exception as error:
            log.warning("%s: a kept picture is damaged: %s", self.label, explain(error))
            return None

    def calibration(self) -> SiteCalibration:
        """What `calibrate` has learned."""
        with self._database.reading() as connection:
            return read_calibration(connection)

    def set_calibration(self, site: SiteCalibration | None) -> None:
        """Store a calibration, or with None go back to the shipped one."""
        with self._database.writing() as connection:
            write_calibration(connection, site)

    def rename(self, name: str, new_name: str) -> None:
        """Give a person another name. An anonymous person then no longer expires."""
        new_name = clean_name(new_name)
        with self._database.reading() as connection:
            if id_of(connection, name) == find_person(connection, new_name):
                return
        _check_not_anonymous(new_name)
        with self._database.erasing(routine=True) as connection:
            person = id_of(connection, name)
            if find_person(connection, new_name):
                raise GalleryError(f"'{new_name}' is already enrolled: merge joins two people")
            rename_person(connection, person, new_name)

    def merge(self, name: str, into: str) -> str:
        """Make two people one, and give their name: `into`, unless only that is anonymous."""
        with self._database.erasing(routine=True) as connection:
            source, target = id_of(connection, name), id_of(connection, into)
            if source == target:
                raise GalleryError(f"cannot merge '{name}' into itself")
            named = [
                connection.scalar(sa.select(is_named).filter_by(id=each))
                for each in (source, target)
            ]
            if named == [True, False]:
                source, target, into = target, source, name
            merge_people(connection, source, target)
        return clean_name(into)

    def split(self, name: str, sightings: Collection[int], new_name: str) -> None:
        """Make a new person of some of a person's sightings, given by their ids."""
        _check_not_anonymous(new_name := clean_name(new_name))
        with self._database.erasing(routine=True) as connection:
            if find_person(connection, new_name):
                raise GalleryError(f"'{new_name}' is already enrolled: split, then merge")
            split_person(connection, id_of(connection, name), sightings, new_name)

    def forget(self, *names: str, actor: str | None = None, dry_run: bool = False) -> Erasure:
        """Erase these people from the files, with the anonymous ids that may be them.

        With `actor`, the audit log records that name as the one who asked for it.
        """
        duplicates = self._anonymous_duplicates([clean_name(name) for name in names])
        with self._database.reading() if dry_run else self._database.erasing() as connection:
            persons = [id_of(connection, name) for name in names]
            others = [each for name in duplicates if (each := find_person(connection, name))]
            others += waiting_on(connection, persons)
            everyone = among(people.c.id, persons + others)
            if dry_run:
                return erase_people(connection, everyone, dry_run=True)
            drop_tracks_of(connection, persons + others)
            erasure = erase_people(connection, everyone)
            connection.execute(revision.update().values(forgotten=revision.c.number))
            if actor:
                add_entries(connection, actor, "forget", persons, str(erasure))
        remove_leftovers(self._database)
        return erasure

    def older(self, older_than: timedelta) -> Erasure:
        """What `prune` would erase."""
        with self._database.reading() as connection:
            return erase_older(connection, time.time() - older_than.total_seconds(), dry_run=True)

    def prune(self, older_than: timedelta, *, dry_run: bool = False, routine: bool = False) -> int:
        """Erase old observations, and people left with none. Counts the observations.

        A `routine` run raises `GalleryError` rather than take most named people by surprise.
        """
        now = time.time()
        cutoff = now - older_than.total_seconds()
        if routine and not dry_run:
            check_routine(self._database, older_than, now)
        with self._database.reading() as connection:
            count = connection.scalar(
                sa.select(sa.func.count()).where(observations.c.time < cutoff)
            )
        if dry_run or not count:
            return count or 0
        with self._database.erasing(routine=routine) as connection:
            erasure = erase_older(connection, cutoff)
            end_hold(connection, older_than)
        if routine:
            log.warning("%s: retention erased %s", self.label, erasure)
        return erasure.observations

    def last_erasures(self) -> tuple[int, int]:
        """Two counters: one changes with any erasure or renaming, one with `forget`."""
        with self._database.reading() as connection:
            return (state := state_of(connection)).erased, state.forgotten

    def writing_in(self, folder: str | os.PathLike[str]) -> AbstractContextManager[None]:
        """Note that this process writes in a folder, so that after a kill it is cleaned."""
        return writing_in(self._database, folder)

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write everything to a new file, which is itself a gallery. Counts the observations."""
        if "://" in os.fspath(path):
            raise ConfigError("an export is a file: `import` brings it into a database")
        advice = "an export is a gallery, NAME.db. For a table: `reid visits --csv FILE`"
        check_suffix(path, "SQLite", advice)
        if os.path.lexists(target := Path(path)):
            raise ConfigError(f"{target} already exists: export does not overwrite")
        with (
            self.writing_in(target.parent),
            replacing(target) as partial,
            closing(Database(partial, create=True)) as copy,
        ):
            copy.label = str(target)
            return absorb(copy, self._database)

    def import_from(self, location: str | os.PathLike[str]) -> int:
        """Add an export or another gallery, all or nothing. Counts the new observations.

        People are recognised whatever they are called by now; so are others of the same name.
        """
        with closing(Database(location, create=False, only_read=True)) as source:
            if source.backend.place == self._database.backend.place:
                raise ConfigError(f"{source.label}: cannot import a gallery into itself")
            self._before_import(source)
            return absorb(self._database, source)

    def _before_import(self, source: Database) -> None:
        """Upgrade the source's templates. Without cues, they are taken as they are."""

    def _anonymous_duplicates(self, names: Collection[str]) -> Collection[str]:
        """The anonymous ids that may be these people. Without cues, none are found."""
        return ()


def _check_not_anonymous(name: str) -> None:
    if is_anonymous_name(name):
        raise InputError(f"'{name}' is an anonymous id, not a name")
