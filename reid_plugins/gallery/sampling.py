"""A sample of a large gallery's people, which stands for all who are on no shortlist.

Digests are random, so the lowest ones are a fair sample, and the same in every copy of a gallery.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import sqlalchemy as sa

from ..contracts.arrays import Floats
from ..matching.scoring import Entries
from . import store
from .schema import observations, templates

WHOLE_UP_TO = 2048
"""A gallery of no more observations is matched whole, and a sample holds about as many."""
_FEWEST_PEOPLE = 512


def is_large(connection: sa.Connection, sightings: bool) -> bool:
    beyond = sa.select(observations.c.id).where(store.is_matched(sightings))
    beyond = beyond.order_by(observations.c.digest).offset(WHOLE_UP_TO).limit(1)
    return connection.scalar(beyond) is not None


def draw(
    connection: sa.Connection, kinds: Sequence[store.Kind], sightings: bool
) -> tuple[set[int], dict[str, float]]:
    """The people, and the share of each cue's templates that would have brought its person in."""
    drawn = {kind.cue: _draw(connection, kind, sightings) for kind in kinds}
    people = {person for own, _ in drawn.values() for person in own}
    return people, {cue: share for cue, (_, share) in drawn.items()}


def stands_for(people: int, entries: Mapping[str, Entries], shares: Mapping[str, float]) -> Floats:
    """How many people of the gallery each sampled one stands for (Horvitz and Thompson, 1952)."""
    chances = [
        1 - (1 - share) ** np.bincount(entries[cue].people, minlength=people)
        for cue, share in shares.items()
    ]
    return np.asarray(1 / np.max(chances, axis=0)) if chances else np.ones(people)


def _draw(connection: sa.Connection, kind: store.Kind, sightings: bool) -> tuple[set[int], float]:
    person, is_matched = observations.c.person_id, store.is_matched(sightings)
    ids = sa.select(templates.c.observation_id).where(store.is_of(kind))
    if len(few := connection.scalars(ids.limit(WHOLE_UP_TO + 1)).all()) <= WHOLE_UP_TO:
        owners = sa.select(person).where(store.among(observations.c.id, few), is_matched)
        return set(connection.scalars(owners)), 1.0
    has_cue = sa.exists().where(
        templates.c.observation_id == observations.c.id,
        templates.c.cue == kind.cue,
        templates.c.written.is_not(None),
    )
    theirs = observations.alias()
    load = sa.select(sa.func.count()).where(
        theirs.c.person_id == person, sa.true() if sightings else theirs.c.is_reference
    )
    query = sa.select(person, observations.c.digest, load.scalar_subquery())
    query = query.where(is_matched, has_cue).order_by(observations.c.digest)
    # Fetched whole, since a cursor left open would lock the file against writers.
    rows, people, total = connection.execute(query.limit(WHOLE_UP_TO + 1)).all(), set[int](), 0
    for index, (owner, digest, count) in enumerate(rows):
        if index == WHOLE_UP_TO or (total >= WHOLE_UP_TO and len(people) >= _FEWEST_PEOPLE):
            return people, int(digest[:12], 16) / 16**12
        total += 0 if owner in people else count
        people.add(owner)
    return people, 1.0
