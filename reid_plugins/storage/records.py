"""Writes observations with their templates, and reads them back page by page."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..contracts.attributes import COLOURS, PARTS, Attributes
from .backend import backend_of
from .schema import (
    among,
    attributes,
    identities,
    insert_rows,
    kept,
    observations,
    people,
    revision,
    templates,
)

_PAGE = 200
_OWN_COLUMNS = "digest", "camera", "time", "source", "seconds", "is_reference", "is_dated"
_SHARES = {part: [f"{part}_{colour}" for colour in COLOURS] for part in PARTS}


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
    is_dated: bool = False
    """Whether the user or the file gave its time."""
    attributes: Attributes | None = None


class Stored(NamedTuple):
    ids: list[int]
    """Of each record's observation, new or not."""
    added: int


def is_repeat(camera: str | None, time: float | None, earlier: Any) -> bool:
    """Whether the content of an `earlier` observation, given again, says nothing new."""
    return camera in (None, earlier.camera) and time in (None, earlier.time)


def repeats(later: sa.FromClause, earlier: sa.FromClause) -> sa.ColumnElement[bool]:
    """The condition `is_repeat`, between two rows of `observations`."""
    return sa.and_(
        later.c.digest == earlier.c.digest,
        later.c.camera.is_(None) | (later.c.camera == earlier.c.camera),
        ~later.c.is_dated | (later.c.time == earlier.c.time),
    )


def add_people(connection: sa.Connection, expiry: Mapping[str, float | None]) -> dict[str, int]:
    """Add the people who are new, and give all their ids. A visit puts an id's expiry off."""
    find = sa.select(people).where(people.c.name.in_(expiry))
    present = {row.name: row for row in connection.execute(find)}
    for name, row in present.items():
        if row.expires is not None and row.expires < (expiry[name] or 0):
            connection.execute(people.update().filter_by(id=row.id).values(expires=expiry[name]))
    insert_rows(
        connection, people, [{"name": n, "expires": expiry[n]} for n in expiry if n not in present]
    )
    ids = {row.name: row.id for row in connection.execute(find)}
    new = (id_ for name, id_ in ids.items() if name not in present)
    insert_rows(
        connection, identities, [{"uid": secrets.randbits(63), "person_id": i} for i in new]
    )
    return ids


def add_records(connection: sa.Connection, records: Sequence[Record]) -> Stored:
    """Store the records; one that is already there only brings its templates."""
    person_ids = add_people(connection, {record.name: record.expires for record in records})
    find = sa.select(observations).where(observations.c.digest.in_({r.digest for r in records}))

    def load() -> dict[tuple[int, str], list[Any]]:
        found = defaultdict(list)
        for row in connection.execute(find.order_by(observations.c.id)):
            found[row.person_id, row.digest].append(row)
        return found

    def earlier(record: Record) -> Any:
        time, own = record.time if record.is_dated else None, person_ids[record.name]
        return next(
            (r for r in held[own, record.digest] if is_repeat(record.camera, time, r)), None
        )

    held, new = load(), list[Record]()
    for record in records:
        if not earlier(record):
            held[person_ids[record.name], record.digest].append(record)
            new.append(record)
    columns = [{name: getattr(r, name) for name in _OWN_COLUMNS} for r in new]
    owned = (each | {"person_id": person_ids[r.name]} for each, r in zip(columns, new, strict=True))
    insert_rows(connection, observations, list(owned))
    held = load()
    insert_rows(
        connection, kept, [{"observation_id": earlier(r).id, "data": r.kept} for r in new if r.kept]
    )
    pairs = [(earlier(record), record) for record in records]
    put_templates(connection, {row.id: record.templates for row, record in pairs[::-1]})
    put_attributes(connection, {earlier(r).id: r.attributes for r in new if r.attributes})
    if enrolled := [row.id for row, record in pairs if record.is_reference > row.is_reference]:
        make_references(connection, enrolled)
    return Stored([row.id for row, _ in pairs], len(new))


def put_templates(
    connection: sa.Connection, by_observation: Mapping[int, Mapping[str, Mapping[str, Any]]]
) -> None:
    """Replaces what the same cues had. Passes over observations erased in the meantime."""
    alive = sa.select(observations.c.id).where(observations.c.id.in_(by_observation))
    by_cue, now = defaultdict(list), connection.scalar(sa.select(revision.c.number))
    for id_ in connection.scalars(alive):
        for cue, columns in by_observation[id_].items():
            written = None if columns["data"] is None else now
            by_cue[cue].append({**columns, "observation_id": id_, "cue": cue, "written": written})
    for cue, rows in by_cue.items():
        replaced = templates.c.observation_id.in_([row["observation_id"] for row in rows])
        connection.execute(templates.delete().where(replaced, templates.c.cue == cue))
        insert_rows(connection, templates, rows)
        backend_of(connection).index_templates(connection, cue, rows)


def put_attributes(connection: sa.Connection, by_observation: Mapping[int, Attributes]) -> None:
    """Replaces what they had. Passes over observations erased in the meantime."""
    alive = sa.select(observations.c.id).where(among(observations.c.id, by_observation))
    rows = []
    for id_ in connection.scalars(alive):
        own, row = by_observation[id_], dict.fromkeys(attributes.c.keys())
        for part, shares in own.colours.items():
            row.update(zip(_SHARES[part], shares, strict=True))
        rows.append(row | {"observation_id": id_, "height": own.height})
    connection.execute(
        attributes.delete().where(among(attributes.c.observation_id, by_observation))
    )
    insert_rows(connection, attributes, rows)


def attributes_in(row: Any) -> Attributes:
    """From a row that has the columns of that table."""
    shares = {part: [getattr(row, name) for name in own] for part, own in _SHARES.items()}
    return Attributes({part: own for part, own in shares.items() if None not in own}, row.height)


def make_references(connection: sa.Connection, ids: Sequence[int]) -> None:
    """Make these observations references: from now on, probes are matched against them."""
    connection.execute(
        observations.update().where(among(observations.c.id, ids)).values(is_reference=True)
    )
    own = among(templates.c.observation_id, ids), templates.c.written.is_not(None)
    now = connection.scalar(sa.select(revision.c.number))
    connection.execute(templates.update().where(*own).values(written=now))
    backend_of(connection).index_references(connection, ids)


def record_pages(
    connection: sa.Connection, *where: sa.ColumnElement[bool]
) -> Iterator[dict[int, Record]]:
    """Every record that meets the conditions, by its id, a page at a time."""
    query = sa.select(observations, *people.c["name", "expires"], kept.c.data, attributes)
    query = query.select_from(observations.join(people).outerjoin(kept).outerjoin(attributes))
    query = query.where(*where)
    query, last = query.order_by(observations.c.id).limit(_PAGE), 0
    while page := connection.execute(query.where(observations.c.id > last)).all():
        last = page[-1].id
        own: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
        on_page = among(templates.c.observation_id, [row.id for row in page])
        for row in connection.execute(sa.select(templates).where(on_page)).mappings():
            columns = dict(row)
            own[columns.pop("observation_id")][columns.pop("cue")] = columns
        yield {
            row.id: Record(
                name=row.name,
                kept=row.data,
                templates=own[row.id],
                expires=row.expires,
                attributes=attributes_in(row) if row.observation_id else None,
                **{name: getattr(row, name) for name in _OWN_COLUMNS},
            )
            for row in page
        }


class StoredDescription(NamedTuple):
    """One cue's template or abstention, and where and when its observation was."""

    cue: str
    fingerprint: str
    camera: str | None
    time: float


def stored_descriptions(
    connection: sa.Connection, names: Sequence[str]
) -> dict[tuple[str, str], list[StoredDescription]]:
    """What the gallery already has of these people, by name and digest."""
    query = sa.select(people.c.name, observations.c.digest, *templates.c["cue", "fingerprint"])
    query = query.add_columns(*observations.c["camera", "time"])
    query, found = query.select_from(people.join(observations).join(templates)), defaultdict(list)
    for first in range(0, len(names), _PAGE):
        for row in connection.execute(query.where(people.c.name.in_(names[first : first + _PAGE]))):
            found[row.name, row.digest].append(StoredDescription(*row[2:]))
    return dict(found)
