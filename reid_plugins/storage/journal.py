"""The event feed, for processes that follow a gallery, and the audit log of who did what.

Both refer to people by id, so that a name is in neither once its person is erased.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from .database import Database
from .people import find_person, id_of
from .schema import among, audit, events, people

_EVENT_SECONDS = 3600


@dataclass(frozen=True)
class AuditEntry:
    id: int
    time: float
    actor: str
    """The token's name."""
    action: str
    person: int | None
    name: str | None
    """None once that person is erased."""
    outcome: str


class Journal:
    """A gallery's recent events and its audit log."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(self, happened: Sequence[Mapping[str, Any]]) -> None:
        """Publish events, as JSON with an `identity` or None. They are kept for an hour."""
        with self._database.writing(affects_matching=False) as connection:
            _announce(connection, happened)

    def events(self, after: int, limit: int = 500) -> dict[int, dict[str, Any]]:
        """The events after an id, by id, oldest first."""
        query = sa.select(*events.c["id", "data"], people.c.name).outerjoin(people)
        with self._database.reading() as connection:
            rows = connection.execute(
                query.where(events.c.id > after).order_by(events.c.id).limit(limit)
            )
            return {row.id: row.data | {"identity": row.name} for row in rows}

    def last_event(self) -> int:
        """The id of the newest event."""
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sa.func.max(events.c.id))) or 0

    def record(
        self,
        actor: str,
        action: str,
        about: Sequence[str] = (),
        outcome: str = "",
        happened: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """Add an audit entry for each person it is `about`, or else one; and publish events."""
        with self._database.writing(affects_matching=False) as connection:
            persons = [find_person(connection, name) for name in about] or [None]
            add_entries(connection, actor, action, persons, outcome)
            _announce(connection, happened)

    def entries(
        self, name: str | None = None, before: int | None = None, limit: int = 100
    ) -> list[AuditEntry]:
        """The audit log, or one person's part of it, newest first."""
        query = sa.select(audit, people.c.name).outerjoin(people, people.c.id == audit.c.person)
        query = query if before is None else query.where(audit.c.id < before)
        with self._database.reading() as connection:
            if name is not None:
                query = query.where(audit.c.person == id_of(connection, name))
            rows = connection.execute(query.order_by(audit.c.id.desc()).limit(limit))
            return [AuditEntry(**row) for row in rows.mappings()]

    def drop_old_events(self) -> None:
        """Delete the events that are over an hour old."""
        with self._database.writing(affects_matching=False) as connection:
            _drop_old(connection)


def add_entries(
    connection: sa.Connection,
    actor: str,
    action: str,
    persons: Sequence[int | None],
    outcome: str = "",
) -> None:
    entry = {"time": time.time(), "actor": actor, "action": action, "outcome": outcome}
    connection.execute(audit.insert(), [entry | {"person": each} for each in persons])


def drop_tracks_of(connection: sa.Connection, persons: Sequence[int]) -> None:
    """Delete the events of these people's tracks, also from before they were recognised."""

    def tracks(whose: sa.ColumnElement[bool]) -> dict[int, tuple[object, ...]]:
        rows = connection.execute(sa.select(*events.c["id", "data"]).where(whose))
        return {id_: tuple(map(data.get, ("camera", "track", "start"))) for id_, data in rows}

    theirs = set(tracks(among(events.c.person_id, persons)).values())
    ids = [id_ for id_, track in tracks(sa.true()).items() if track in theirs and track[1]]
    connection.execute(events.delete().where(among(events.c.id, ids)))


def _announce(connection: sa.Connection, happened: Sequence[Mapping[str, Any]]) -> None:
    for event in happened:
        person = find_person(connection, event["identity"]) if event["identity"] else None
        if person or not event["identity"]:
            data = {**event, "identity": None}
            connection.execute(
                events.insert(), {"person_id": person, "stored": time.time(), "data": data}
            )
    if happened:
        _drop_old(connection)


def _drop_old(connection: sa.Connection) -> None:
    connection.execute(events.delete().where(events.c.stored < time.time() - _EVENT_SECONDS))
