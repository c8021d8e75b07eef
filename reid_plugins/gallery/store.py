"""Rows in and out: observations with their templates."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..contracts.template import Template, Templates
from ..cues import ActiveCue
from ..errors import GalleryError
from .index import pgvector
from .packing import unpack_templates
from .schema import identities, kept, observations, people, revision, templates

_PAGE, _TEMPLATES_A_PAGE = 200, 8192
_OWN_COLUMNS = "digest", "camera", "time", "source", "seconds", "is_reference", "is_dated"
_NEXT_KIND = sa.text(
    "SELECT fingerprint, cue FROM templates WHERE (fingerprint, cue) >= (:fingerprint, :cue) "
    "ORDER BY fingerprint, cue LIMIT 1"
)
_SIZE_OF_KIND = sa.text(
    "SELECT length(data) FROM templates WHERE fingerprint = :fingerprint AND cue = :cue "
    "AND written >= 0 ORDER BY written, observation_id LIMIT 1"
)
Mark = tuple[int, int]
"""A place in the order of writing: the revision, and the observation's id."""
BEGINNING: Mark = (0, 0)


class Kind(NamedTuple):
    """Templates that can be compared with each other."""

    cue: str
    fingerprint: str
    size: int
    """How many numbers one of them has."""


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


class Stored(NamedTuple):
    ids: list[int]
    """Of each record's observation, new or not."""
    added: int


def is_repeat(camera: str | None, time: float | None, earlier: Any) -> bool:
    """Whether the content of an `earlier` observation, given again, says nothing new."""
    return camera in (None, earlier.camera) and time in (None, earlier.time)


def repeats(later: sa.FromClause, earlier: sa.FromClause) -> sa.ColumnElement[bool]:
    """`is_repeat`, between two rows of `observations`."""
    return sa.and_(
        later.c.digest == earlier.c.digest,
        later.c.camera.is_(None) | (later.c.camera == earlier.c.camera),
        ~later.c.is_dated | (later.c.time == earlier.c.time),
    )


def add_people(connection: sa.Connection, expiry: Mapping[str, float | None]) -> dict[str, int]:
    """Their ids by name, whether they are new or not. A visit puts an anonymous id's end off."""
    find = sa.select(people).where(people.c.name.in_(expiry))
    present = {row.name: row for row in connection.execute(find)}
    for name, row in present.items():
        if row.expires is not None and row.expires < (expiry[name] or 0):
            connection.execute(people.update().filter_by(id=row.id).values(expires=expiry[name]))
    insert(
        connection, people, [{"name": n, "expires": expiry[n]} for n in expiry if n not in present]
    )
    ids = {row.name: row.id for row in connection.execute(find)}
    new = (id_ for name, id_ in ids.items() if name not in present)
    insert(connection, identities, [{"uid": secrets.randbits(63), "person_id": i} for i in new])
    return ids


def add(connection: sa.Connection, records: Sequence[Record]) -> Stored:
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
    insert(connection, observations, list(owned))
    held = load()
    insert(
        connection, kept, [{"observation_id": earlier(r).id, "data": r.kept} for r in new if r.kept]
    )
    pairs = [(earlier(record), record) for record in records]
    put_templates(connection, {row.id: record.templates for row, record in pairs[::-1]})
    if enrolled := [row.id for row, record in pairs if record.is_reference > row.is_reference]:
        promote(connection, enrolled)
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
        insert(connection, templates, rows)
        if connection.dialect.name == "postgresql":
            pgvector.put(connection, cue, rows)


def promote(connection: sa.Connection, ids: Sequence[int]) -> None:
    """From now on these observations are matched against."""
    connection.execute(
        observations.update().where(among(observations.c.id, ids)).values(is_reference=True)
    )
    own = among(templates.c.observation_id, ids), templates.c.written.is_not(None)
    now = connection.scalar(sa.select(revision.c.number))
    connection.execute(templates.update().where(*own).values(written=now))
    if connection.dialect.name == "postgresql":
        pgvector.promote(connection, ids)


def pages(connection: sa.Connection) -> Iterator[dict[int, Record]]:
    """Every record by its id, a page at a time."""
    query = (
        sa.select(observations, people.c.name, people.c.expires, kept.c.data)
        .join(people)
        .outerjoin(kept)
    )
    query, last = query.order_by(observations.c.id).limit(_PAGE), 0
    while page := connection.execute(query.where(observations.c.id > last)).all():
        last = page[-1].id
        own: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
        on_page = templates.c.observation_id.between(page[0].id, page[-1].id)
        for row in connection.execute(sa.select(templates).where(on_page)).mappings():
            columns = dict(row)
            own[columns.pop("observation_id")][columns.pop("cue")] = columns
        yield {
            row.id: Record(
                name=row.name,
                kept=row.data,
                templates=own[row.id],
                expires=row.expires,
                **{name: getattr(row, name) for name in _OWN_COLUMNS},
            )
            for row in page
        }


class Made(NamedTuple):
    """One cue's template or abstention, and where and when its observation was."""

    cue: str
    fingerprint: str
    camera: str | None
    time: float


def described(connection: sa.Connection, names: Sequence[str]) -> dict[tuple[str, str], list[Made]]:
    """All that these people already have, by name and digest."""
    query = sa.select(people.c.name, observations.c.digest, *templates.c["cue", "fingerprint"])
    query = query.add_columns(*observations.c["camera", "time"])
    query, found = query.select_from(people.join(observations).join(templates)), defaultdict(list)
    for first in range(0, len(names), _PAGE):
        for row in connection.execute(query.where(people.c.name.in_(names[first : first + _PAGE]))):
            found[row.name, row.digest].append(Made(*row[2:]))
    return dict(found)


def among(column: sa.ColumnElement[int], ids: Collection[int]) -> sa.ColumnElement[bool]:
    """Many are written out, since drivers take only so many parameters."""
    if len(ids) <= _PAGE:
        return column.in_([int(each) for each in ids])
    return column.op("IN", is_comparison=True)(
        sa.literal_column(f"({','.join(str(int(each)) for each in ids)})")
    )


def is_of(kind: Kind) -> sa.ColumnElement[bool]:
    """Answered from an index alone."""
    fingerprint, cue, written = templates.c["fingerprint", "cue", "written"]
    return (fingerprint == kind.fingerprint) & (cue == kind.cue) & (written >= 0)


def fingerprints(connection: sa.Connection) -> list[tuple[str, str]]:
    """Each cue and fingerprint that has a template or an abstention, by one look into the index."""
    found, least = [], {"fingerprint": "", "cue": ""}
    while row := connection.execute(_NEXT_KIND, least).first():
        found.append((row.cue, row.fingerprint))
        # With > in place of >=, SQLite would walk through all the equal rows.
        least = {"fingerprint": row.fingerprint, "cue": row.cue + "\x01"}
    return found


def kinds(connection: sa.Connection) -> list[Kind]:
    """All that the gallery has templates of."""
    return [
        Kind(cue, fingerprint, size // 4)
        for cue, fingerprint in fingerprints(connection)
        if (size := connection.scalar(_SIZE_OF_KIND, {"cue": cue, "fingerprint": fingerprint}))
    ]


def current_kinds(connection: sa.Connection, cues: Sequence[ActiveCue]) -> list[Kind]:
    """Of those of the cues that have templates. Outdated ones are an error."""
    wanted = {cue.name: cue for cue in cues}
    found = [kind for kind in kinds(connection) if kind.cue in wanted]
    outdated = [kind for kind in found if kind.fingerprint != wanted[kind.cue].fingerprint]
    if not outdated:
        return found
    changed = [kind for kind in outdated if kind.fingerprint not in wanted[kind.cue].superseded]
    if not changed and (count := count_unkept(connection, cues)):
        raise GalleryError(
            f"the gallery's '{outdated[0].cue}' templates were made by an earlier release, and "
            f"{count} observation(s) have no kept copy to rebuild them from; nothing was deleted. "
            "Go on with that release, or run `reid gallery reindex --drop-unkept`, which erases "
            "their outdated templates, and enroll their files again"
        )
    raise GalleryError(
        f"the gallery's '{(changed or outdated)[0].cue}' templates were made with other options or "
        "weights than this configuration's: use the one they were enrolled with, or run "
        "`reid gallery reindex` with this one"
    )


def is_current(cues: Sequence[ActiveCue]) -> sa.ColumnElement[bool]:
    cue, fingerprint = templates.c["cue", "fingerprint"]
    return sa.or_(*((cue == each.name) & (fingerprint == each.fingerprint) for each in cues))


def is_stranded(cues: Sequence[ActiveCue]) -> sa.ColumnElement[bool]:
    """Outdated, with no kept observation to rebuild it from."""
    is_kept = sa.exists().where(kept.c.observation_id == templates.c.observation_id)
    return templates.c.cue.in_([cue.name for cue in cues]) & ~is_current(cues) & ~is_kept


def count_unkept(connection: sa.Connection, cues: Sequence[ActiveCue]) -> int:
    """The observations that have a stranded template."""
    query = sa.select(sa.func.count(templates.c.observation_id.distinct()))
    return connection.scalar(query.where(is_stranded(cues), templates.c.data.is_not(None))) or 0


def written_after(connection: sa.Connection, kind: Kind, mark: Mark) -> Iterator[Sequence[Any]]:
    """Pages of templates, in the order of writing."""
    written, id_ = templates.c["written", "observation_id"]
    query = sa.select(
        *observations.c["id", "is_reference"], written, *templates.c["quality", "shape", "data"]
    ).join_from(templates, observations)
    query = query.where(templates.c.fingerprint == kind.fingerprint, templates.c.cue == kind.cue)
    query = query.order_by(written, id_).limit(
        max(64, _TEMPLATES_A_PAGE * 256 // max(256, kind.size))
    )
    while page := connection.execute(
        query.where(
            sa.tuple_(written, id_) >= sa.tuple_(sa.literal(mark[0], sa.BigInteger), mark[1] + 1)
        )
    ).all():
        yield page
        mark = page[-1].written, page[-1].id


def example(connection: sa.Connection, kind: Kind) -> Template:
    query = sa.select(*templates.c["quality", "shape", "data"]).where(is_of(kind)).limit(1)
    return unpacked(kind.cue, connection.execute(query).all())[0]


def unpacked(cue: str, rows: Sequence[Any]) -> Templates:
    try:
        return unpack_templates(rows)
    except (ValueError, TypeError, AttributeError) as error:
        raise GalleryError(
            f"a '{cue}' template is damaged ({error}): run `reid gallery reindex --all`"
        ) from None


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)
