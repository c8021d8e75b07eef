"""The anonymous ids that are probably a given person, whom `watch` failed to name."""

import math
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from ..cues import Description
from ..matching.matcher import Probe
from . import store
from .database import Database
from .finder import Finder
from .names import id_of
from .schema import observations, people, templates
from .searching import WORTH_A_LOOK

_PROBES_A_PERSON, _MOST_CANDIDATES = 8, 100


def anonymous_doubles(database: Database, finder: Finder, names: Sequence[str]) -> set[str]:
    """Those who are more likely than not one of these people, if one of all the ids is."""
    with database.reading() as connection:
        others = sa.select(people.c.name).where(people.c.expires.is_not(None))
        if not (anonymous := set(connection.scalars(others)) - set(names)):
            return set()
        probes = [each for name in names for each in _references(connection, name)]
    least = max(WORTH_A_LOOK, math.log(len(anonymous)))
    return anonymous & {
        candidate.identity
        for match in finder.match(probes, _MOST_CANDIDATES, set(names))
        for candidate in match.candidates
        if candidate.evidence >= least
    }


def _references(connection: sa.Connection, name: str) -> list[Probe]:
    """A person's latest, as probes of no particular time."""
    own = sa.select(*observations.c["id", "camera"]).filter_by(person_id=id_of(connection, name))
    own = own.where(observations.c.is_reference).order_by(observations.c.time.desc())
    cameras: dict[int, str | None] = dict(connection.execute(own.limit(_PROBES_A_PERSON)).all())
    query = sa.select(*templates.c["observation_id", "cue", "quality", "shape", "data"])
    query = query.where(store.among(templates.c.observation_id, cameras), templates.c.written >= 0)
    results: dict[int, dict[str, Description]] = defaultdict(dict)
    for row in connection.execute(query):
        results[row.observation_id][row.cue] = store.unpacked(row.cue, [row])[0]
    return [Probe(name, cameras[id_], math.nan, made) for id_, made in results.items()]
