"""Undecided matches, kept for a person to confirm or reject."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field

import sqlalchemy as sa

from ..contracts.errors import NotFoundError
from ..scoring.result import Candidate, Term
from .database import Database
from .erasing import erase_people
from .people import find_person, id_of, merge_people
from .records import make_references
from .schema import among, is_anonymous, observations, people, reviews

_MOST_CANDIDATES = 5
Leads = Sequence[tuple[Candidate, float]]
"""Candidates, each with its probability."""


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
    rejected: list[Candidate] = field(default_factory=list)
    """Those whom a reviewer has said it does not show."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """Each one's when it was asked, by name; none for a question of an earlier release."""


class Reviews:
    """The queue of undecided sightings, and the verdicts on them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def pending(
        self, limit: int = 100, *, before: int | None = None, rejected: bool = False
    ) -> list[Review]:
        """The sightings that wait for a verdict, newest first; with `before`, from below that id.

        With `rejected`, those instead whose candidates have all been rejected.
        """
        sighting = reviews.c.observation_id
        page = _queue(rejected).order_by(sighting.desc()).limit(limit)
        with self._database.reading() as connection:
            ids = connection.scalars(page if before is None else page.where(sighting < before))
            return _reviews_of(connection, ids.all())

    def count(self, *, rejected: bool = False) -> int:
        """How many `pending` has in all."""
        with self._database.reading() as connection:
            total = sa.select(sa.func.count()).select_from(_queue(rejected).subquery())
            return connection.scalar(total) or 0

    def get(self, sighting: int) -> Review:
        """The review of one sighting, for as long as that has no name."""
        with self._database.reading() as connection:
            if not (found := _reviews_of(connection, [sighting])):
                raise NotFoundError(f"sighting {sighting} waits for no verdict")
        return found[0]

    def held(self) -> set[str]:
        """The anonymous ids that are only probes, kept for a verdict: nobody was seen as them."""
        own = observations.c.person_id == people.c.id
        is_probe = people.c.expires > 0, ~sa.exists().where(own, observations.c.is_reference)
        with self._database.reading() as connection:
            return set(connection.scalars(sa.select(people.c.name).where(*is_probe)))

    def confirm(self, sighting: int, name: str) -> None:
        """Say that a sighting is this person. It becomes a reference, and its id joins them."""
        with self._database.erasing(routine=True) as connection:
            owner, person = _judge(connection, sighting, name, None, True), id_of(connection, name)
            drop_questions(connection, sighting)
            # The reviewer has not seen the id's other tracks.
            connection.execute(
                observations.update().filter_by(person_id=owner).values(is_reference=False)
            )
            make_references(connection, [sighting])
            merge_people(connection, owner, person)

    def reject(self, sighting: int, name: str | None = None) -> None:
        """Say that a sighting is not this person, or none of its candidates, for `calibrate`."""
        with self._database.writing(affects_matching=False) as connection:
            _judge(connection, sighting, name, None, False)

    def undo(self, sighting: int, name: str | None = None) -> None:
        """Take back the rejection of this person, or of all the sighting's candidates."""
        with self._database.writing(affects_matching=False) as connection:
            _judge(connection, sighting, name, False, None)

    def withdraw(self, digests: Collection[str]) -> None:
        """Erase the probes with this content that were kept for a verdict."""
        with self._database.reading() as connection:
            held = connection.execute(held_probes).all()
        if owners := {owner for owner, digest in held if digest in digests}:
            # Evidence or a user may have given tracks to such an id since.
            has_tracks = sa.exists().where(_is_theirs, observations.c.seconds.is_not(None))
            with self._database.erasing(routine=True) as connection:
                who = among(people.c.id, owners) & is_anonymous & ~has_tracks.correlate(people)
                erase_people(connection, who)


_is_theirs = people.c.id == observations.c.person_id
_with_owners = reviews.join(observations).join(people, _is_theirs)
_has_no_name = is_anonymous & (people.c.id != reviews.c.person_id)
_is_open = reviews.c.is_same.is_(None) & _has_no_name
held_probes = (
    sa.select(people.c.id, observations.c.digest)
    .select_from(_with_owners)
    .where(is_anonymous, observations.c.seconds.is_(None))
    .correlate(None)
)
"""The anonymous id and the digest of each probe that is kept for a verdict."""


def _queue(rejected: bool) -> sa.Select[int]:
    asked = sa.select(reviews.c.observation_id).select_from(_with_owners)
    asked = asked.group_by(reviews.c.observation_id)
    if rejected:
        return asked.where(_has_no_name).having(sa.func.count(reviews.c.is_same) == sa.func.count())
    return asked.where(_is_open)


def _reviews_of(connection: sa.Connection, sightings: Collection[int]) -> list[Review]:
    candidate, sighting = people.alias(), reviews.c.observation_id
    query = sa.select(reviews, *observations.c["source", "camera", "time"], people.c.name)
    query = query.add_columns(candidate.c.name.label("candidate"))
    query = query.select_from(_with_owners.join(candidate, candidate.c.id == reviews.c.person_id))
    query = query.where(_has_no_name, among(sighting, sightings))
    found: dict[int, Review] = {}
    for row in connection.execute(
        query.order_by(sighting.desc(), reviews.c.evidence.desc(), reviews.c.id)
    ):
        new = Review(row.observation_id, row.name, row.source, row.camera, row.time, [])
        own, terms = (
            found.setdefault(new.sighting, new),
            {c: Term(**t) for c, t in row.cues.items()},
        )
        listed = own.candidates if row.is_same is None else own.rejected
        listed.append(Candidate(row.candidate, row.evidence, terms))
        if row.probability is not None:
            own.probabilities[row.candidate] = row.probability
    return list(found.values())


def drop_questions(connection: sa.Connection, sighting: int) -> None:
    """Delete a sighting's candidates that have no verdict."""
    connection.execute(reviews.delete().filter_by(observation_id=sighting, is_same=None))


def ask(connection: sa.Connection, sighting: int, candidates: Leads) -> None:
    asked = set(
        connection.scalars(sa.select(reviews.c.person_id).filter_by(observation_id=sighting))
    )
    for each, probability in candidates[: max(0, _MOST_CANDIDATES - len(asked))]:
        if (person := find_person(connection, each.identity)) and person not in asked:
            terms = {
                "evidence": each.evidence,
                "cues": asdict(each)["cues"],
                "probability": probability,
            }
            connection.execute(
                reviews.insert().values(observation_id=sighting, person_id=person, **terms)
            )


def waiting_on(connection: sa.Connection, persons: Sequence[int]) -> list[int]:
    """The anonymous ids with a probe or a track that waits for a verdict on one of these people."""
    query = sa.select(people.c.id).select_from(_with_owners).where(_is_open)
    return list(connection.scalars(query.where(among(reviews.c.person_id, persons))))


def _judge(
    connection: sa.Connection, sighting: int, name: str | None, old: bool | None, new: bool | None
) -> int:
    """Change the verdict on one candidate or on all, and give the sighting's anonymous owner."""
    pairs = [reviews.c.observation_id == sighting, reviews.c.is_same.is_(old)]
    pairs += [] if name is None else [reviews.c.person_id == id_of(connection, name)]
    owners = sa.select(people.c.id).select_from(_with_owners).where(_has_no_name, *pairs)
    if (owner := connection.scalar(owners.limit(1))) is None:
        problem = "waits for no verdict on" if old is None else "has no rejection of"
        whom = "anyone" if name is None else f"'{name}'"
        raise NotFoundError(f"sighting {sighting} {problem} {whom}")
    connection.execute(reviews.update().where(*pairs).values(is_same=new))
    return int(owner)
