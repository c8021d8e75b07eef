"""The tables as they are today. `migrations/` is how a database comes to have them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from ..contracts.attributes import COLOURS, PARTS
from ..io.names import folded

FORMAT_VERSION = "4"
VERSION_TABLE = "reid_format"
metadata = MetaData()
_Long = BigInteger().with_variant(Integer, "sqlite")

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    # When an anonymous person is erased; null for one with a name.
    Column("expires", Double, index=True),
    # The name as a search takes it.
    Column(
        "folded",
        Text,
        nullable=False,
        default=lambda context: folded(context.get_current_parameters()["name"]),
        server_default="",
    ),
    sqlite_autoincrement=True,
)

observations = Table(
    "observations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
    Column("digest", Text, nullable=False, index=True),
    Column("camera", Text),
    Column("time", Double, nullable=False, index=True),
    # How long `watch` followed the person; null for what was enrolled.
    Column("seconds", Double),
    # Only references are matched against, so a wrong match cannot attract others.
    Column("is_reference", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    # False if `time` is only when it was stored, since neither the user nor the file gave one.
    Column("is_dated", Boolean, nullable=False, server_default=false()),
    Index("ix_observations_person", "person_id", "digest"),
    Index("ix_observations_camera", "camera", "time"),
    # Partial in PostgreSQL too; saying so here would import that dialect for every command.
    Index(
        "ix_observations_references",
        "digest",
        sqlite_where=text("is_reference = 1"),
    ),
    sqlite_autoincrement=True,
)

# Apart from `observations`, so that reading a gallery to match against skips the pictures.
kept = Table(
    "kept",
    metadata,
    Column("observation_id", ForeignKey("observations.id", ondelete="CASCADE"), primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A row without data records an abstention, so that the cue is known to have been asked.
templates = Table(
    "templates",
    metadata,
    Column("observation_id", ForeignKey("observations.id", ondelete="CASCADE"), primary_key=True),
    Column("cue", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("quality", Double),
    Column("shape", Text),
    Column("data", LargeBinary),
    # The revision that wrote it, from which indexes catch up; null for an abstention.
    Column("written", _Long, server_default="0"),
    Index("ix_templates_written", "fingerprint", "cue", "written", "observation_id"),
)

# What a search by description goes by; a colour is a percentage. Null is unknown, and an
# observation from before format 4 has no row until the first such search.
attributes = Table(
    "attributes",
    metadata,
    Column("observation_id", ForeignKey("observations.id", ondelete="CASCADE"), primary_key=True),
    Column("height", Double),
    *(Column(f"{part}_{colour}", SmallInteger) for part in PARTS for colour in COLOURS),
)

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# One row. Every write raises it first, which orders the writers and tells readers to reload.
revision = Table(
    "revision",
    metadata,
    Column("number", _Long, nullable=False),
    # The last one that erased anything, and when the files are to be rewritten without it.
    Column("erased", _Long, nullable=False, server_default="0"),
    Column("rewrite_due", Double),
    Column("rests_until", Double, nullable=False, server_default="0"),
    # The last one that forgot someone on request.
    Column("forgotten", _Long, nullable=False, server_default="0"),
)


def _key(name: str, table: str, nullable: bool = False) -> Column[int]:
    target = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, target, nullable=nullable, index=True)


# A person's lasting id, the same in every export and under any name. A merge keeps both people's.
identities = Table(
    "identities",
    metadata,
    Column("uid", _Long, primary_key=True, autoincrement=False),
    _key("person_id", "people"),
)

# A name that a user merged into this person, with the rows that were its own.
merges = Table(
    "merges",
    metadata,
    Column("id", Integer, primary_key=True),
    _key("person_id", "people"),
    Column("name", Text, nullable=False),
    Column("undo", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# The names that `watch` has given to sources, each with a hash of the source's path or address.
cameras = Table(
    "cameras",
    metadata,
    Column("name", Text, primary_key=True),
    Column("origin", Text, nullable=False),
)

# An observation that may be of a person; `is_same` is a reviewer's verdict.
reviews = Table(
    "reviews",
    metadata,
    Column("id", Integer, primary_key=True),
    _key("observation_id", "observations"),
    _key("person_id", "people"),
    Column("evidence", Double, nullable=False),
    Column("cues", JSON, nullable=False),
    Column("is_same", Boolean),
    Column("probability", Double),
)

events = Table(
    "events",
    metadata,
    Column("id", _Long, primary_key=True),
    _key("person_id", "people", nullable=True),
    Column("stored", Double, nullable=False, index=True),
    Column("data", JSON, nullable=False),
    sqlite_autoincrement=True,
)

audit = Table(
    "audit",
    metadata,
    Column("id", _Long, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    # An id that outlives its person, and then leads nowhere.
    Column("person", Integer, index=True),
    Column("outcome", Text, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("made", Double, nullable=False),
)

is_named = people.c.expires.is_(None)
is_anonymous = people.c.expires.is_not(None)


def among(column: sa.ColumnElement[int], ids: Collection[int]) -> sa.ColumnElement[bool]:
    """The condition `column IN ids`, with one parameter however many they are."""
    return column.op("IN", is_comparison=True)(_Ids(str([int(each) for each in ids])))


class _Ids(FunctionElement[int]):
    """A subquery for a JSON list. PostgreSQL would look for a plain list in every partition."""

    inherit_cache = True


@compiles(_Ids)
def _compile_ids(element: _Ids, compiler: SQLCompiler, **options: Any) -> str:
    ids = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "postgresql":
        return f"(SELECT unnest(translate({ids}, '[]', '{{}}')::bigint[]))"
    return f"(SELECT value FROM json_each({ids}))"


def insert_rows(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]
) -> None:
    if rows:
        connection.execute(table.insert(), rows)
