"""Copying one gallery into another, whatever stores the two are in. Tokens and events stay."""

from collections import defaultdict

import sqlalchemy as sa

from ..errors import GalleryError
from . import names, store
from .database import Database
from .schema import audit, observations, people, reviews, settings

_PAGE = 2000


def absorb(target: Database, source: Database) -> int:
    """All or nothing. Counts the new observations."""
    with target.writing() as ours, source.reading() as theirs:
        with target.blamed():
            before = defaultdict(set)
            for kind in store.kinds(ours):
                before[kind.cue].add(kind.fingerprint)
        for kind in store.kinds(theirs):
            if kind.cue in before and kind.fingerprint not in before[kind.cue]:
                raise GalleryError(
                    f"{source.label}: its '{kind.cue}' templates were made with other options or "
                    "weights than this gallery's: run `reid gallery reindex` on one of them"
                )
        count = 0
        for page in store.pages(theirs):
            with target.blamed():
                count += store.add(ours, page)
        for copy in (_copy_settings, _copy_reviews, _copy_audit):
            with target.blamed():
                copy(theirs, ours)
    return count


def _copy_settings(theirs: sa.Connection, ours: sa.Connection) -> None:
    """Such as the calibration, unless the target has its own."""
    own = set(ours.scalars(sa.select(settings.c.key)))
    rows = theirs.execute(sa.select(settings)).mappings()
    store.insert(ours, settings, [dict(row) for row in rows if row["key"] not in own])


def _copy_reviews(theirs: sa.Connection, ours: sa.Connection) -> None:
    candidate = people.alias()
    query = sa.select(
        reviews, people.c.name, observations.c.digest, candidate.c.name.label("other")
    )
    query = query.select_from(reviews).join(observations)
    query = query.join(people, people.c.id == observations.c.person_id)
    query = query.join(candidate, candidate.c.id == reviews.c.person_id).order_by(reviews.c.id)
    for row in theirs.execute(query).all():
        pair = {
            "observation_id": store.sighting_of(ours, row.name, row.digest),
            "person_id": names.find(ours, row.other),
        }
        if not ours.scalar(sa.select(reviews.c.id).filter_by(**pair)):
            verdict = {"evidence": row.evidence, "cues": row.cues, "is_same": row.is_same}
            ours.execute(reviews.insert().values(pair | verdict))


def _copy_audit(theirs: sa.Connection, ours: sa.Connection) -> None:
    said = audit.c["time", "actor", "action", "outcome"]
    query = sa.select(*said, audit.c.id, people.c.name)
    query = query.outerjoin(people, people.c.id == audit.c.person).order_by(audit.c.id).limit(_PAGE)
    last, our_last = 0, ours.scalar(sa.select(sa.func.max(audit.c.id))) or 0
    while page := theirs.execute(query.where(audit.c.id > last)).all():
        last = page[-1].id
        old = audit.c.time.in_({row.time for row in page}), audit.c.id <= our_last
        present = {tuple(row) for row in ours.execute(sa.select(*said).where(*old))}
        named = people.c.name.in_({row.name for row in page if row.name})
        ids = dict(ours.execute(sa.select(people.c.name, people.c.id).where(named)).all())
        new = (row for row in page if row[:4] not in present)
        rows = [dict(zip(said.keys(), r, strict=False), person=ids.get(r.name)) for r in new]
        store.insert(ours, audit, rows)
