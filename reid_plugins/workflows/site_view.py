"""Keeps a site's scorer and enrolled people in memory, and tells when they are out of date."""

import cachetools
import numpy as np
import sqlalchemy as sa

from ..perception.pipeline import Pipeline
from ..scoring.matcher import Matcher
from ..scoring.scorer import Scorer
from ..storage.kinds import TemplateKind, current_kinds, is_of
from ..storage.loading import GalleryEntry, count_people, load
from ..storage.sampling import is_large, latest_tracks, named_people
from ..storage.schema import among, is_anonymous, is_named, observations, people, templates
from ..storage.settings import CALIBRATED, get_setting, read_calibration, state_of

# The site is sampled anew once its sample could have grown by this share, so in linear time.
_GROWTH = 0.2
_CACHED_PEOPLE = 20_000
ENROLLED = observations.c.is_reference, is_named


def matcher_of(scorer: Scorer, references: list[GalleryEntry]) -> Matcher:
    """With a column for each of their people."""
    ids = [each.person for each in references]
    _, first, owners = np.unique(np.array(ids, int), return_index=True, return_inverse=True)
    return Matcher(scorer, [references[row].name for row in first], references, owners)


class SiteView:
    """The cues adapted to a sample of the gallery, at one revision of it."""

    def __init__(self, connection: sa.Connection, pipeline: Pipeline) -> None:
        state, newest, self._pipeline = state_of(connection), _newest(connection), pipeline
        self.revision, self.erased = state.number, state.erased
        self._count(connection)
        self.named = count_people(connection, is_named)
        which = [*ENROLLED]
        if is_sampled := is_large(connection, *ENROLLED):
            sample = named_people(connection, self.kinds)
            which = [observations.c.is_reference, among(observations.c.person_id, sample)]
        enrolled = load(connection, self.cues, *which)
        latest, passes = latest_tracks(connection, newest)
        tracks = load(connection, self.cues, among(observations.c.id, latest))
        # An anonymous id may be anyone, so it gives one template and never a genuine pair.
        strangers = {each.person: each for each in tracks if each.expires is not None}
        known = [*enrolled, *strangers.values()]
        seen = [*known, *(each for each in tracks if strangers.get(each.person) is not each)]
        owners = np.array([each.person for each in seen], int)
        self.scorer = Scorer(pipeline, seen, owners, read_calibration(connection), known=len(known))
        self.everyone = None if is_sampled else matcher_of(self.scorer, enrolled)
        """All the named people, unless they are too many."""
        self._references = cachetools.LRUCache[int, list[GalleryEntry]](_CACHED_PEOPLE)
        self._calibrated = get_setting(connection, CALIBRATED)
        self._last_id = newest + _GROWTH * (passes + len(enrolled) * is_sampled)
        self._most_anonymous = self.anonymous + _GROWTH * len(strangers)

    def catch_up(self, connection: sa.Connection, revision: int) -> bool:
        """Follow small changes to the gallery. Gives False if it must be made anew."""
        if revision <= self.revision:
            return bool(revision == self.revision)
        self._count(connection)
        has_enrolled = any(self._has_enrolled(connection, kind) for kind in self.kinds)
        # An import can give an anonymous id a name, with no new template.
        has_enrolled |= bool(self.everyone) and count_people(connection, is_named) != self.named
        has_grown = _newest(connection) > self._last_id or self.anonymous > self._most_anonymous
        if has_grown or (has_enrolled and self.everyone):
            return False
        if has_enrolled:
            self.named = count_people(connection, is_named)
            self._references.clear()
        self.revision = revision
        return bool(self._calibrated == get_setting(connection, CALIBRATED))

    def references_of(self, connection: sa.Connection, persons: set[int]) -> list[GalleryEntry]:
        """The references of the people on some shortlists. Those used lately stay in memory."""
        found = {each: self._references.get(each, []) for each in persons}
        missing = among(observations.c.person_id, [each for each in found if not found[each]])
        for each in load(connection, self.cues, missing, observations.c.is_reference):
            found[each.person].append(each)
        self._references.update(found)
        return [each for own in found.values() for each in own]

    def _count(self, connection: sa.Connection) -> None:
        self.kinds = current_kinds(connection, self._pipeline.cues)
        self.cues = [kind.cue for kind in self.kinds]
        self.anonymous = count_people(connection, is_anonymous)

    def _has_enrolled(self, connection: sa.Connection, kind: TemplateKind) -> bool:
        own = sa.exists().where(observations.c.id == templates.c.observation_id, *ENROLLED)
        own = own.where(observations.c.person_id == people.c.id)
        newer = sa.select(templates.c.written).where(is_of(kind, self.revision + 1), own)
        return connection.scalar(newer.limit(1)) is not None


def _newest(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(observations.c.id))) or 0
