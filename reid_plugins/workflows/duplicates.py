"""Finds the anonymous ids that may be a named person, to claim or to erase with them."""

import math
from collections.abc import Collection
from dataclasses import replace

import sqlalchemy as sa

from ..host.parallel import batched
from ..scoring.deciding import WORTH_A_LOOK
from ..storage.database import Database
from ..storage.loading import count_people
from ..storage.schema import among, is_anonymous, observations, people
from .identify import Identifier

_PROBES_A_PERSON, _MOST_CANDIDATES, _NAMES_A_BATCH = 8, 24, 32


def anonymous_duplicates(
    database: Database, identifier: Identifier, names: Collection[str]
) -> list[str]:
    """The anonymous ids that are likely to be one of these people, the likeliest first."""
    with database.reading() as connection:
        if not (count := count_people(connection, is_anonymous)):
            return []
    found: dict[str, float] = {}
    for batch in batched(sorted(names), _NAMES_A_BATCH):
        with database.reading() as connection:
            latest = [each for name in batch for each in connection.scalars(_references(name))]
        probes = [
            replace(p, time=math.nan) for p in identifier.load(among(observations.c.id, latest))
        ]
        for match in identifier.anonymous(probes, _MOST_CANDIDATES):
            for each in match.candidates:
                found[each.identity] = max(each.evidence, found.get(each.identity, 0))
    least = max(WORTH_A_LOOK, math.log(count))
    likely = (name for name in found if found[name] >= least and name not in names)
    return sorted(likely, key=lambda name: -found[name])


def _references(name: str) -> sa.Select[int]:
    own = sa.select(observations.c.id).join(people).where(people.c.name == name)
    own = own.where(observations.c.is_reference)
    return own.order_by(observations.c.id.desc()).limit(_PROBES_A_PERSON)
