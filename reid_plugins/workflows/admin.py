"""Manages a gallery's people without any cue: rename, merge, split, erase and export."""

import logging
import os
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, closing
from datetime import timedelta
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from ..contracts.errors import ConfigError, GalleryError, InputError
from ..io.names import clean_name, is_anonymous_name
from ..io.output_checks import check_suffix
from ..io.outputs import replacing
from ..scoring.calibrating import SiteCalibration
from ..storage.database import Database
from ..storage.erasing import Erasure, erase_older, erase_people
from ..storage.journal import Journal, add_entries, drop_tracks_of
from ..storage.leftovers import remove_leftovers, writing_in
from ..storage.merges import merge_undoably, undo_merge
from ..storage.people import find_person, id_of, rename_person, split_person
from ..storage.retention import check_routine, end_hold
from ..storage.reviews import Reviews, waiting_on
from ..storage.schema import among, is_named, observations, people, revision
from ..storage.settings import (
    read_calibration,
    state_of,
    write_calibration,
)
from ..storage.tokens import Tokens
from ..storage.transfer import absorb
from .queries import GalleryQueries

log = logging.getLogger(__name__)


class GalleryAdmin(GalleryQueries):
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
            merge_undoably(connection, source, target)
        return clean_name(into)

    def unmerge(self, name: str) -> str:
        """Undo the latest merge into this person, and give the name that is back."""
        with self._database.erasing(routine=True) as connection:
            return undo_merge(connection, id_of(connection, name), name)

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
