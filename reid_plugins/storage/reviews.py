"""Undecided matches, kept for a person to confirm or reject."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from ..contracts.errors import NotFoundError
from ..scoring.result import Candidate, Term
from .database import Database
from .people import find_person, id_of, merge_people
from .records import make_references
from .schema import among, is_anonymous, observations, people, reviews

_MOST_CANDIDATES = 5


@dataclass(frozen=True)
class Review:
    """An undecided sighting that waits for a reviewer, with whom it may show."""

    sighting: int
    """Its id."""
    identity: str
    """The anonymous id under which it is stored meanwhile."""
    source: str
    """Its file or address."""
    camera: str | None
    """The camera that saw it."""
    time: float
    """When, in seconds since 1970."""
    candidates: list[Candidate]
    """The enrolled people whom it may show."""


class Reviews:
    """The queue of undecided sightings, and the verdicts on them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def pending(self, limit: int = 100) -> list[Review]:
        """The sightings that wait for a verdict, newest first."""
        candidate = people.alias()
        query = sa.select(
            reviews, *observations.c["source", "camera", "time"], people.c.name
        ).add_columns(candidate.c.name.label("candidate"))
        query = query.select_from(
            _with_owners.join(candidate, candidate.c.id == reviews.c.person_id)
        )
        query = query.where(_is_open).order_by(reviews.c.observation_id.desc(), reviews.c.id)
        found: dict[int, Review] = {}
        with self._database.reading() as connection:
            for row in connection.execute(query.limit(limit * _MOST_CANDIDATES)):
                new = Review(row.observation_id, row.name, row.source, row.camera, row.time, [])
                terms = {cue: Term(**term) for cue, term in row.cues.items()}
                listed = found.setdefault(row.observation_id, new).candidates
                listed.append(Candidate(row.candidate, row.evidence, terms))
        return list(found.values())[:limit]

    def held(self) -> set[str]:
        """The anonymous ids that are only probes, kept for a verdict: nobody was seen as them."""
        own = observations.c.person_id == people.c.id
        is_probe = people.c.expires > 0, ~sa.exists().where(own, observations.c.is_reference)
        with self._database.reading() as connection:
            return set(connection.scalars(sa.select(people.c.name).where(*is_probe)))

    def confirm(self, sighting: int, name: str) -> None:
        """Say that a sighting is this person. It becomes a reference, and its id joins them."""
        with self._database.erasing(routine=True) as connection:
            owner, person = _judge(connection, sighting, name, is_same=True)
            connection.execute(reviews.delete().filter_by(observation_id=sighting, is_same=None))
            # The reviewer has not seen the id's other tracks.
            connection.execute(
                observations.update().filter_by(person_id=owner).values(is_reference=False)
            )
            make_references(connection, [sighting])
            merge_people(connection, owner, person)

    def reject(self, sighting: int, name: str) -> None:
        """Say that a sighting is not this person. `calibrate` then learns from the pair."""
        with self._database.writing(affects_matching=False) as connection:
            _judge(connection, sighting, name, is_same=False)


_with_owners = reviews.join(observations).join(people, people.c.id == observations.c.person_id)
_is_open = reviews.c.is_same.is_(None) & is_anonymous
_is_open &= people.c.id != reviews.c.person_id


def ask(connection: sa.Connection, sighting: int, candidates: Sequence[Candidate]) -> None:
    asked = set(
        connection.scalars(sa.select(reviews.c.person_id).filter_by(observation_id=sighting))
    )
    for each in candidates[: max(0, _MOST_CANDIDATES - len(asked))]:
        if (person := find_person(connection, each.identity)) and person not in asked:
            terms = {"evidence": each.evidence, "cues": asdict(each)["cues"]}
            connection.execute(
                reviews.insert().values(observation_id=sighting, person_id=person, **terms)
            )


def waiting_on(connection: sa.Connection, persons: Sequence[int]) -> list[int]:
    """The anonymous ids with a probe or a track that waits for a verdict on one of these people."""
    query = sa.select(people.c.id).select_from(_with_owners).where(_is_open)
    return list(connection.scalars(query.where(among(reviews.c.person_id, persons))))


def _judge(connection: sa.Connection, sighting: int, name: str, is_same: bool) -> tuple[int, int]:
    """The sighting's anonymous owner, and the person."""
    person = id_of(connection, name)
    pair = reviews.c.observation_id == sighting, reviews.c.person_id == person
    owner = connection.scalar(
        sa.select(people.c.id).select_from(_with_owners).where(_is_open, *pair)
    )
    if owner is None:
        raise NotFoundError(f"sighting {sighting} waits for no verdict on '{name}'")
    connection.execute(reviews.update().where(*pair).values(is_same=is_same))
    return owner, person
