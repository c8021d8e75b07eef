"""Identifies probes in a gallery: against all of a small one, or shortlists of a large one."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from ..contracts.arrays import Mask
from ..host.config import Config
from ..host.parallel import batched
from ..perception.pipeline import Pipeline
from ..scoring.clustering import FRAGMENT_ODDS, link_threshold
from ..scoring.entries import Entries, Probe
from ..scoring.fusing import Fused
from ..scoring.matcher import Matcher
from ..scoring.result import Match
from ..storage.backend import Query
from ..storage.database import Database
from ..storage.index.memory import MemoryIndex
from ..storage.kinds import TemplateKind, current_kinds
from ..storage.loading import GalleryEntry, load
from ..storage.sampling import is_large
from ..storage.schema import among, is_anonymous, is_named, observations, people
from ..storage.settings import state_of
from .site_view import ENROLLED, SiteView, matcher_of

_PROBES_A_BATCH, _NEAREST_ANONYMOUS = 32, 16


class Identifier:
    """Matches probes against the gallery as it is at that moment. Threads take turns."""

    def __init__(self, database: Database, pipeline: Pipeline) -> None:
        self._database, self._pipeline = database, pipeline
        self._lock, self._indexes = (
            threading.RLock(),
            dict[tuple[TemplateKind, bool], MemoryIndex](),
        )
        self._view: SiteView | None = None

    def identify(
        self, probes: Sequence[Probe], top: int, whole: Matcher | None = None
    ) -> list[Match]:
        """Match against the named people, and only then against the anonymous ids."""
        matches = whole.match(probes, top) if whole else self.named(probes, top)
        rows = [row for row, match in enumerate(matches) if not match.identity]
        for row, match in zip(rows, self.anonymous([probes[r] for r in rows], top), strict=True):
            matches[row] = _either(matches[row], match, top)
        return matches

    def named(
        self,
        probes: Sequence[Probe],
        top: int,
        excluded: Sequence[Collection[str]] = (),
        config: Config | None = None,
    ) -> list[Match]:
        """Match against the named people, but not those in each probe's `excluded` names."""
        self._database.expire()
        matches: list[Match] = []
        for batch in batched(probes, _PROBES_A_BATCH):
            with self._lock:
                with self._reading() as (connection, view):
                    matcher, eligible = self._enrolled(connection, view, batch, top)
                for row, names in zip(eligible, excluded[len(matches) :], strict=False):
                    row &= ~np.isin(matcher.names, list(names)) if names else True
                matches += matcher.match(batch, top, eligible, view.named, config)
        return matches

    def anonymous(self, probes: Sequence[Probe], top: int) -> list[Match]:
        matches = []
        for batch in batched(probes, _PROBES_A_BATCH):
            with self._lock:
                references, eligible, view = self._strangers(batch, top)
                matches += matcher_of(view.scorer, references).match(
                    batch, top, eligible, view.anonymous
                )
        return matches

    def neighbours(
        self, tracks: Sequence[GalleryEntry], rate: float
    ) -> tuple[list[GalleryEntry], int]:
        """The stored tracks that these may be clustered with, and the number of ids."""
        own, found = {each.id for each in tracks}, dict[int, GalleryEntry]()
        for batch in batched(tracks, _PROBES_A_BATCH):
            near = {each.person for each in batch}
            with self._lock:
                references, _, view = self._strangers(batch, 0, near)
                others = [each for each in references if each.id not in own]
                best = (
                    Matcher(view.scorer, [""] * len(others), others).fuse(batch).total.max(axis=0)
                )
            # A mean is never over its highest term; the margin is for the other direction's.
            least = link_threshold(view.anonymous, rate) - FRAGMENT_ODDS - 1
            near |= {others[column].person for column in np.flatnonzero(best > least)}
            found |= {each.id: each for each in others if each.person in near}
        return list(found.values()), view.anonymous

    def compared(self, tracks: Sequence[Probe]) -> Fused:
        """The evidence between every two of these tracks."""
        with self._lock:
            with self._reading() as (_, view):
                matcher = Matcher(view.scorer, [""] * len(tracks), tracks)
            return matcher.fuse(tracks)

    def search(
        self,
        probe: Probe,
        top: int,
        passed_over: Collection[str],
        where: Sequence[sa.ColumnElement[bool]],
    ) -> tuple[Match, list[GalleryEntry], Match]:
        """The probe's match, the nearest sightings that meet `where`, and their ranking."""
        self._database.expire()
        with self._lock:
            with self._reading() as (connection, view):
                which = [*where]
                if is_large(connection, *where):
                    count = max(top, self._pipeline.config.shortlist)
                    [ids] = self._nearest(connection, view, [probe], count, sightings=True)
                    which.append(among(observations.c.id, ids))
                seen = [
                    each
                    for each in load(connection, view.cues, *which)
                    if each.name not in passed_over
                ]
            named, strangers = (
                matcher_of(
                    view.scorer, [each for each in seen if (each.expires is None) == has_name]
                ).match([probe], top, people=count)[0]
                for has_name, count in ((True, view.named), (False, view.anonymous))
            )
            [ranked] = Matcher(view.scorer, list(map(str, range(len(seen)))), seen).match(
                [probe], top
            )
        return _either(named, strangers, top), seen, ranked

    def whole(self) -> Matcher:
        """A new matcher with all the named people in memory, however many they are."""
        with self._database.reading() as connection:
            view = SiteView(connection, self._pipeline)
            return view.everyone or matcher_of(view.scorer, load(connection, view.cues, *ENROLLED))

    def load(self, *where: sa.ColumnElement[bool]) -> list[GalleryEntry]:
        with self._reading() as (connection, view):
            return load(connection, view.cues, *where)

    def prepare(self) -> None:
        """Checks the fingerprints, drops the erased, and updates a large gallery's index files."""
        with self._lock, self._database.reading() as connection:
            self._drop_erased(state_of(connection).erased)
            kinds = current_kinds(connection, self._pipeline.cues)
            if is_large(connection, observations.c.is_reference):
                vectors = {cue.name for cue in self._pipeline.cues if cue.cue.is_vector}
                for kind in (each for each in kinds if each.cue in vectors):
                    self._database.backend.update_index(connection, kind)

    def _drop_erased(self, erased: int) -> None:
        if self._view and self._view.erased != erased:
            self._view = None
            self._indexes.clear()

    @contextmanager
    def _reading(self) -> Iterator[tuple[sa.Connection, SiteView]]:
        with self._lock, self._database.reading() as connection:
            state = state_of(connection)
            self._drop_erased(state.erased)
            if not (self._view and self._view.catch_up(connection, state.number)):
                self._view = SiteView(connection, self._pipeline)
            yield connection, self._view

    def _enrolled(
        self, connection: sa.Connection, view: SiteView, probes: Sequence[Probe], top: int
    ) -> tuple[Matcher, Mask]:
        if view.everyone:
            return view.everyone, np.ones((len(probes), len(view.everyone.names)), bool)
        count = max(top, self._pipeline.config.shortlist)
        listed = _owners(connection, self._nearest(connection, view, probes, count), is_named)
        references = view.references_of(connection, set[int]().union(*listed))
        return matcher_of(view.scorer, references), _eligible(references, listed)

    def _strangers(
        self, probes: Sequence[Probe], top: int, also: Collection[int] = ()
    ) -> tuple[list[GalleryEntry], Mask | None, SiteView]:
        """The references of the nearest anonymous ids, and which are each probe's."""
        with self._reading() as (connection, view):
            count, is_reference = max(top, _NEAREST_ANONYMOUS), observations.c.is_reference
            if view.anonymous <= count:
                ids = connection.scalars(sa.select(people.c.id).where(is_anonymous)).all()
                listed = [set(ids)] * len(probes)
            else:
                listed = _owners(
                    connection, self._nearest(connection, view, probes, count), is_anonymous
                )
            chosen = among(observations.c.person_id, set(also).union(*listed))
            references = load(connection, view.cues, chosen, is_reference, is_anonymous)
        return references, _eligible(references, listed), view

    def _nearest(
        self,
        connection: sa.Connection,
        view: SiteView,
        probes: Sequence[Probe],
        count: int,
        sightings: bool = False,
    ) -> list[set[int]]:
        """For each probe, the observations that any cue puts first."""
        found = [set[int]() for _ in probes]
        for kind in view.kinds:
            if (cue := view.scorer.cues.get(kind.cue)) and (own := Entries.of(kind.cue, probes)):
                queries, lists = cue.queries(own), None
                if cue.cue.is_vector:
                    query = Query(kind, queries.unit, count, sightings)
                    lists = self._database.backend.nearest(connection, query)
                if lists is None:
                    index = self._indexes.setdefault(
                        (kind, sightings), MemoryIndex(kind, sightings)
                    )
                    index.update(connection)
                    lists = index.nearest(cue.cue, queries, count)
                for row, ids in zip(own.people, lists, strict=True):
                    found[row].update(ids.tolist())
        return found


def _owners(
    connection: sa.Connection, found: Sequence[set[int]], which: sa.ColumnElement[bool]
) -> list[set[int]]:
    # As a column: as a condition, SQLite would start from its index, and walk through everyone.
    query = sa.select(*observations.c["id", "person_id"], which).join(people)
    chosen = among(observations.c.id, set[int]().union(*found))
    owners = {row[0]: row[1] for row in connection.execute(query.where(chosen)) if row[2]}
    return [{owners[id_] for id_ in ids if id_ in owners} for ids in found]


def _eligible(references: Sequence[GalleryEntry], listed: Sequence[set[int]]) -> Mask:
    """Limit each probe to its own shortlist, so that its answer is the same in any batch."""
    columns = np.unique([each.person for each in references])
    return np.array([np.isin(columns, list(own)) for own in listed], bool)


def _either(named: Match, anonymous: Match, top: int) -> Match:
    if named.identity or (named.candidates and not anonymous.identity) or not anonymous.candidates:
        return named
    others = sorted([*anonymous.candidates[1:], *named.candidates], key=lambda each: -each.evidence)
    return replace(anonymous, candidates=[anonymous.candidates[0], *others][:top])
