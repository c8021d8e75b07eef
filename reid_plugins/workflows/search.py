"""Searches the stored sightings for those most like a photo or clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from ..contracts.template import Template
from ..perception.pipeline import Described
from ..scoring.entries import Probe
from ..scoring.result import Candidate, Match
from ..storage.loading import GalleryEntry
from .admin import GalleryAdmin
from .identify import Identifier
from .queries import Sighting


@dataclass(frozen=True)
class Search:
    """The result of a search by photo or clip."""

    match: Match
    """Whom it shows, if anyone in the gallery."""
    found: list[tuple[Candidate, Sighting]]
    """The best sightings in order, match or not, each with its person and its own evidence."""


def search(
    roster: GalleryAdmin,
    identifier: Identifier,
    item: Described[str],
    top: int,
    where: Sequence[sa.ColumnElement[bool]],
) -> Search:
    # Nobody knows when a photo was taken, so it is held against sightings of any age.
    probe = Probe.of(item.observation, item.results, now=math.nan)
    match, seen, ranked = identifier.search(probe, top, roster.reviews.held(), where)
    best = [(each, seen[int(each.identity)]) for each in ranked.candidates if each.cues]
    return Search(match, [(replace(each, identity=own.name), _sighting(own)) for each, own in best])


def _sighting(seen: GalleryEntry) -> Sighting:
    quality = {cue: t.quality for cue, t in seen.results.items() if isinstance(t, Template)}
    return Sighting(seen.id, seen.source, seen.camera, seen.time, quality, seen.seconds)
