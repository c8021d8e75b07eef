"""The tables as they are today. `migrations/` is how a database comes to have them."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

FORMAT_VERSION = "1"
VERSION_TABLE = "reid_format"
metadata = MetaData()

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    # When an anonymous person is erased; null for one with a name.
    Column("expires", Double, index=True),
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
    UniqueConstraint("person_id", "digest"),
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
)

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# One row. Every write raises it first, which orders the writers and tells readers to reload.
revision = Table("revision", metadata, Column("number", Integer, nullable=False))
