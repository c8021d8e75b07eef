"""Probes against a gallery as it is now: all of a small one, shortlists of a large one."""

import threading
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa

from ..config import Config
from ..contracts.arrays import Floats, Integers
from ..cues import ActiveCue
from ..matching.matcher import Matcher, Probe
from ..matching.result import Match
from ..matching.site import Apart, SiteCalibration
from ..parallel import batched
from ..pipeline import Pipeline
from . import sampling, store
from .database import Database, state_of
from .index.shortlists import Shortlists
from .roster import read_calibration

_PROBES_A_BATCH, _MANY = 32, 16
# A sample is drawn anew once a cue's templates have grown by this share.
_GROWTH = 0.02
_Extension = tuple[Matcher, Integers, dict[int, int]]
"""The sample and then more people; where each of those is in the sample; their order, by id."""


@dataclass
class _View:
    matcher: Matcher
    site: SiteCalibration
    drawn: int
    """The revision at which its people were loaded."""
    erased: int
    stands_for: Floats | None = None
    """None if it holds everyone."""
    sizes: dict[str, float] = field(default_factory=dict)
    """About how many templates each cue had."""
    everyone: _Extension | None = None


class Finder:
    """Against references, or with `sightings` against all that was seen. Threads take turns."""

    def __init__(self, database: Database, pipeline: Pipeline, sightings: bool = False) -> None:
        self._database, self._pipeline, self._sightings = database, pipeline, sightings
        self._shortlists = Shortlists(database, sightings)
        self._lock = threading.Lock()
        self._view: _View | None = None
        self._checked: int | None = None

    def match(
        self,
        probes: Sequence[Probe],
        top: int,
        ruled_out: Container[str] = (),
        config: Config | None = None,
    ) -> list[Match]:
        self._database.expire()
        matches = []
        for batch in batched(probes, _PROBES_A_BATCH):
            with self._lock:
                with self._database.reading() as connection:
                    matcher, crowd = self._matcher_for(connection, batch, top)
                matches += matcher.match(batch, top, ruled_out, config, crowd)
        return matches

    def apart(self, pairs: Sequence[tuple[Probe, Probe]]) -> dict[str, Apart]:
        with self._lock, self._database.reading() as connection:
            return self._current(connection).matcher.apart(pairs)

    def whole(self) -> Matcher:
        """Everyone in memory, whatever the size; the caller's own."""
        with self._database.reading() as connection:
            roll, entries = store.load(connection, self._pipeline.cues, self._sightings)
            site = read_calibration(connection)
        return Matcher(self._pipeline, list(roll.values()), entries, site)

    def prepare(self) -> None:
        """Checks the fingerprints, and updates a large gallery's index files ahead of a probe."""
        with self._lock, self._database.reading() as connection:
            self._drop_erased(state_of(connection).erased)
            kinds = store.current_kinds(connection, self._pipeline.cues)
            if sampling.is_large(connection, self._sightings):
                vectors = {cue.name for cue in self._pipeline.cues if cue.cue.is_vector}
                self._shortlists.prepare(connection, [k for k in kinds if k.cue in vectors])

    def drop_erased(self) -> None:
        """For a process that may be idle: the next probe would do the same."""
        with self._lock, self._database.reading() as connection:
            self._drop_erased(state_of(connection).erased)

    def _drop_erased(self, erased: int) -> None:
        if self._view and self._view.erased != erased:
            self._view = None
            self._shortlists.drop_held()

    def _matcher_for(
        self, connection: sa.Connection, probes: Sequence[Probe], top: int
    ) -> tuple[Matcher, Floats | None]:
        """Also, for probes × its people, how many of the gallery's each stands for."""
        view = self._current(connection)
        if view.stands_for is None:
            return view.matcher, None
        count = max(top, self._pipeline.config.shortlist)
        found: list[list[Integers]] = [[] for _ in probes]
        asked = view.matcher.queries(probes)
        for cue, (rows, fitted, queries) in asked.items():
            nearest = self._shortlists.nearest(connection, cue, fitted, queries, count)
            for row, best in zip(rows, nearest, strict=True):
                found[row].append(best)
        seen = [np.concatenate([np.empty(0, int), *own]).tolist() for own in found]
        owners = store.owners(connection, {id_ for own in seen for id_ in own})
        # Many probes soon ask for everyone, whom it is cheaper to load once.
        is_many = len(probes) == _PROBES_A_BATCH and len(owners) > sum(view.sizes.values()) / _MANY
        if is_many and not view.everyone:
            view.everyone = self._extension(connection, view, self._pipeline.cues, None)
        own = view.everyone if len(probes) > 1 else None
        matcher, twins, column = own or self._extension(
            connection, view, list(asked), set(owners.values())
        )
        crowd = np.zeros((len(probes), len(matcher.names)))
        crowd[:, : len(view.stands_for)] = view.stands_for
        for row, ids in zip(crowd, seen, strict=True):
            listed = np.array([column[owners[i]] for i in ids if owners.get(i) in column], int)
            row[len(view.stands_for) + listed] = 1
            row[twins[listed][twins[listed] >= 0]] = 0
        return matcher, crowd

    def _extension(
        self,
        connection: sa.Connection,
        view: _View,
        cues: Sequence[ActiveCue],
        people: set[int] | None,
    ) -> _Extension:
        roll, entries = store.load(connection, cues, self._sightings, people)
        matcher, twins = view.matcher.extended(list(roll.values()), entries)
        return matcher, twins, {person: index for index, person in enumerate(roll)}

    def _current(self, connection: sa.Connection) -> _View:
        state = state_of(connection)
        self._drop_erased(state.erased)
        if not self._view or (self._checked != state.number and self._is_stale(connection)):
            self._view = None
            self._view = self._load(connection, state.number, state.erased)
        if self._checked != state.number:
            self._checked, self._view.everyone = state.number, None
        return self._view

    def _is_stale(self, connection: sa.Connection) -> bool:
        view = self._view
        if not view or view.stands_for is None or view.site != read_calibration(connection):
            return True
        return any(
            store.has_grown(connection, kind, view.drawn, _GROWTH * view.sizes.get(kind.cue, 0))
            for kind in store.current_kinds(connection, self._pipeline.cues)
        )

    def _load(self, connection: sa.Connection, revision: int, erased: int) -> _View:
        cues, sightings = self._pipeline.cues, self._sightings
        people, shares = None, dict[str, float]()
        if sampling.is_large(connection, sightings):
            kinds = store.current_kinds(connection, cues)
            people, shares = sampling.draw(connection, kinds, sightings)
        roll, entries = store.load(connection, cues, sightings, people)
        site = read_calibration(connection)
        matcher = Matcher(self._pipeline, list(roll.values()), entries, site)
        if people is None:
            return _View(matcher, site, revision, erased)
        crowd = sampling.stands_for(len(roll), entries, shares)
        sizes = {cue: float(crowd[entries[cue].people].sum()) for cue in shares}
        return _View(matcher, site, revision, erased, crowd, sizes)
