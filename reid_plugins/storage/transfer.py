"""Copies one gallery into another, for export and import. Tokens and events are not copied."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from ..contracts.errors import GalleryError
from .database import Database
from .kinds import template_kinds
from .leftovers import WRITING
from .reconciling import reconcile_people
from .records import Record, add_records, record_pages
from .retention import LAST_RUN
from .schema import audit, cameras, insert_rows, observations, people, reviews, settings

_PAGE = 2000


def absorb(target: Database, source: Database) -> int:
    """Copy `source` into `target`, all or nothing, and count the new observations."""
    with target.writing() as ours, source.reading() as theirs:
        with target.labelling_errors():
            before = defaultdict(set)
            for kind in template_kinds(ours):
                before[kind.cue].add(kind.fingerprint)
        for kind in template_kinds(theirs):
            if kind.cue in before and kind.fingerprint not in before[kind.cue]:
                raise GalleryError(
                    f"{source.label}: its '{kind.cue}' templates were made with other options or "
                    "weights than this gallery's: run `reid gallery reindex` on one of them"
                )
        with target.labelling_errors():
            persons, known = reconcile_people(theirs, ours, source.label)
            names: dict[int, str] = dict(ours.execute(sa.select(*people.c["id", "name"])).all())
            our_last = ours.scalar(sa.select(sa.func.max(observations.c.id))) or 0
        reviewed = set(theirs.scalars(sa.select(reviews.c.observation_id)))
        count, sightings = 0, dict[int, int]()
        for page in record_pages(theirs):
            with target.labelling_errors():
                ids = _moved(ours, {i: r for i, r in page.items() if r.name in known}, our_last)
                rest = {i: r for i, r in page.items() if i not in ids}
                records = [replace(r, name=names[persons[r.name]]) for r in rest.values()]
                stored = add_records(ours, records)
            count += stored.added
            ids |= zip(rest, stored.ids, strict=True)
            sightings |= {id_: own for id_, own in ids.items() if id_ in reviewed}
        with target.labelling_errors():
            _copy_settings(theirs, ours)
            _copy_reviews(theirs, ours, persons, sightings)
            _copy_audit(theirs, ours, persons)
    return count


def _moved(ours: sa.Connection, records: Mapping[int, Record], last: int) -> dict[int, int]:
    """Our ids of the observations that were split off their person since the copy was made."""
    query = sa.select(*observations.c["digest", "camera", "time", "source", "id"])
    digests = {each.digest for each in records.values()}
    found = ours.execute(query.where(observations.c.digest.in_(digests), observations.c.id <= last))
    here = {tuple(row[:4]): row.id for row in found}
    keys = {id_: (r.digest, r.camera, r.time, r.source) for id_, r in records.items()}
    return {id_: here[key] for id_, key in keys.items() if key in here}


def _copy_settings(theirs: sa.Connection, ours: sa.Connection) -> None:
    """Such as the calibration and the cameras, unless the target has its own."""
    # What a gallery notes of its own processes is not true of a copy.
    is_lasting = (settings.c.key != LAST_RUN) & ~settings.c.key.startswith(WRITING)
    for key, wanted in ((settings.c.key, is_lasting), (cameras.c.name, sa.true())):
        own = set(ours.scalars(sa.select(key)))
        rows = theirs.execute(sa.select(key.table).where(wanted)).mappings()
        insert_rows(ours, key.table, [dict(row) for row in rows if row[key.name] not in own])


def _copy_reviews(
    theirs: sa.Connection,
    ours: sa.Connection,
    persons: Mapping[str, int],
    sightings: Mapping[int, int],
) -> None:
    query = sa.select(reviews, people.c.name).join(people, people.c.id == reviews.c.person_id)
    for row in theirs.execute(query.order_by(reviews.c.id)).all():
        pair = {"observation_id": sightings[row.observation_id], "person_id": persons[row.name]}
        if not ours.scalar(sa.select(reviews.c.id).filter_by(**pair)):
            verdict = {
                key: getattr(row, key) for key in ("evidence", "cues", "is_same", "probability")
            }
            ours.execute(reviews.insert().values(pair | verdict))


def _copy_audit(theirs: sa.Connection, ours: sa.Connection, persons: Mapping[str, int]) -> None:
    said = audit.c["time", "actor", "action", "outcome"]
    query = sa.select(*said, audit.c.id, people.c.name)
    query = query.outerjoin(people, people.c.id == audit.c.person).order_by(audit.c.id).limit(_PAGE)
    last, our_last = 0, ours.scalar(sa.select(sa.func.max(audit.c.id))) or 0
    while page := theirs.execute(query.where(audit.c.id > last)).all():
        last = page[-1].id
        old = audit.c.time.in_({row.time for row in page}), audit.c.id <= our_last
        present = {tuple(row) for row in ours.execute(sa.select(*said).where(*old))}
        new = (row for row in page if row[:4] not in present)
        rows = [dict(zip(said.keys(), r, strict=False), person=persons.get(r.name)) for r in new]
        insert_rows(ours, audit, rows)
