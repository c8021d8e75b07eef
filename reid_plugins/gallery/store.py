"""Rows in and out: observations with their templates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from ..contracts.template import Templates
from ..cues import ActiveCue
from ..errors import GalleryError
from ..matching.scoring import Entries
from .packing import unpack_template
from .schema import kept, observations, people, templates

_PAGE = 200


@dataclass(frozen=True)
class Record:
    """One observation, as it is stored. `templates` holds the columns of each cue's row."""

    name: str
    digest: str
    camera: str | None
    time: float
    source: str
    kept: bytes | None
    templates: Mapping[str, Mapping[str, Any]]
    seconds: float | None = None
    is_reference: bool = True
    expires: float | None = None
    """Of the person, if they are anonymous."""


def add(connection: sa.Connection, records: Sequence[Record]) -> int:
    """Store the records; one that is already there only brings its templates. Counts new ones."""
    expiry = {record.name: record.expires for record in records}
    names = list(expiry)
    find_people = sa.select(people.c.name, people.c.id).where(people.c.name.in_(names))
    present = set(connection.scalars(find_people))
    _insert(
        connection, people, [{"name": n, "expires": expiry[n]} for n in names if n not in present]
    )
    # Each visit puts an anonymous person's end off, and enrolling them lifts it.
    for name in connection.scalars(find_people.where(people.c.expires.is_not(None))).all():
        is_sooner = sa.true() if expiry[name] is None else people.c.expires < expiry[name]
        update = people.update().where(people.c.name == name, is_sooner)
        connection.execute(update.values(expires=expiry[name]))
    person_ids = {row.name: row.id for row in connection.execute(find_people)}

    keyed: dict[tuple[int, str], Record] = {}
    for record in records:
        keyed.setdefault((person_ids[record.name], record.digest), record)
    find_observations = sa.select(*observations.c["person_id", "digest", "id"]).where(
        observations.c.person_id.in_(person_ids.values()),
        observations.c.digest.in_({record.digest for record in records}),
    )
    old = {(person, digest) for person, digest, _ in connection.execute(find_observations)}
    new = {key: record for key, record in keyed.items() if key not in old}
    rows = [
        {
            "person_id": person,
            "digest": digest,
            "camera": r.camera,
            "time": r.time,
            "source": r.source,
            "seconds": r.seconds,
            "is_reference": r.is_reference,
        }
        for (person, digest), r in new.items()
    ]
    _insert(connection, observations, rows)
    ids = {(person, digest): id_ for person, digest, id_ in connection.execute(find_observations)}
    copies = [{"observation_id": ids[key], "data": r.kept} for key, r in new.items() if r.kept]
    _insert(connection, kept, copies)
    put_templates(connection, {ids[key]: record.templates for key, record in keyed.items()})
    return len(new)


def put_templates(
    connection: sa.Connection, by_observation: Mapping[int, Mapping[str, Mapping[str, Any]]]
) -> None:
    """Replaces what the same cues had. Passes over observations erased in the meantime."""
    alive = sa.select(observations.c.id).where(observations.c.id.in_(by_observation))
    by_cue = defaultdict(list)
    for id_ in connection.scalars(alive):
        for cue, columns in by_observation[id_].items():
            by_cue[cue].append({"observation_id": id_, "cue": cue, **columns})
    for cue, rows in by_cue.items():
        replaced = templates.c.observation_id.in_([row["observation_id"] for row in rows])
        connection.execute(templates.delete().where(replaced, templates.c.cue == cue))
        _insert(connection, templates, rows)


def pages(connection: sa.Connection) -> Iterator[list[Record]]:
    """Every record, a page at a time."""
    query = (
        sa.select(observations, people.c.name, people.c.expires, kept.c.data)
        .join(people)
        .outerjoin(kept)
    )
    for page in connection.execute(query.order_by(observations.c.id)).partitions(_PAGE):
        own: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
        on_page = templates.c.observation_id.between(page[0].id, page[-1].id)
        for row in connection.execute(sa.select(templates).where(on_page)).mappings():
            columns = dict(row)
            own[columns.pop("observation_id")][columns.pop("cue")] = columns
        yield [
            Record(
                r.name,
                r.digest,
                r.camera,
                r.time,
                r.source,
                r.data,
                own[r.id],
                r.seconds,
                r.is_reference,
                r.expires,
            )
            for r in page
        ]


def described(connection: sa.Connection, names: Sequence[str]) -> set[tuple[str, ...]]:
    """(name, digest, cue, fingerprint) of all that these people already have."""
    query = sa.select(people.c.name, observations.c.digest, *templates.c["cue", "fingerprint"])
    query = query.select_from(people.join(observations).join(templates))
    return {
        tuple(row)
        for first in range(0, len(names), _PAGE)
        for row in connection.execute(query.where(people.c.name.in_(names[first : first + _PAGE])))
    }


def check_fingerprints(connection: sa.Connection, cues: Sequence[ActiveCue]) -> None:
    for cue in cues:
        stale = sa.select(templates.c.cue).where(
            templates.c.cue == cue.name,
            templates.c.fingerprint != cue.fingerprint,
            templates.c.data.is_not(None),
        )
        if connection.scalar(stale.limit(1)):
            raise GalleryError(
                f"the gallery's '{cue.name}' templates were made with other options or weights "
                "than this configuration's: use the one they were enrolled with, or run "
                "`reid gallery reindex` with this one"
            )


def load(
    connection: sa.Connection, cues: Sequence[ActiveCue], sightings: bool = False
) -> tuple[list[str], dict[str, Entries]]:
    """Everyone's name, and each cue's templates: of references, or of all `sightings` too."""
    check_fingerprints(connection, cues)
    everyone = connection.execute(sa.select(*people.c["id", "name"]).order_by(people.c.id)).all()
    ids = np.array([row.id for row in everyone], int)
    query = (
        sa.select(
            *observations.c["person_id", "time", "camera"], *templates.c["quality", "shape", "data"]
        )
        .join_from(observations, templates)
        .where(
            templates.c.data.is_not(None), sa.true() if sightings else observations.c.is_reference
        )
        .order_by(observations.c.person_id, observations.c.digest)
    )
    entries = {}
    for cue in cues:
        rows = connection.execute(query.where(templates.c.cue == cue.name)).all()
        try:
            unpacked = Templates(unpack_template(*row[3:]) for row in rows)
        except (ValueError, TypeError) as error:
            raise GalleryError(
                f"a '{cue.name}' template is damaged ({error}): run `reid gallery reindex --all`"
            ) from None
        person_ids, times, cameras = ([row[column] for row in rows] for column in range(3))
        entries[cue.name] = Entries(
            unpacked, np.searchsorted(ids, person_ids), np.array(times, float), cameras
        )
    return [row.name for row in everyone], entries


def _insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)
