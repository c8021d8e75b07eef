"""Format 3: lasting ids of people, cameras' sources, a picture at several times, .npz copies."""

import contextlib
import hashlib
import io
import json
import math
import zlib
from collections import Counter
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"
_Long = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    is_postgres = op.get_bind().dialect.name == "postgresql"
    if is_postgres:
        op.drop_constraint("observations_person_id_digest_key", "observations")
    else:
        _drop_the_unique_constraint_in_sqlite()
    dated = sa.Column("is_dated", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("observations", dated)
    op.create_index("ix_observations_person", "observations", ["person_id", "digest"])
    op.create_index("ix_observations_camera", "observations", ["camera", "time"])
    op.add_column("revision", sa.Column("forgotten", _Long, nullable=False, server_default="0"))
    op.create_table(
        "cameras",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
    )
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    identities = op.create_table(
        "identities",
        sa.Column("uid", _Long, primary_key=True, autoincrement=False),
        sa.Column("person_id", sa.Integer, owner, nullable=False, index=True),
    )
    if rows := _uids():
        op.get_bind().execute(identities.insert(), rows)
    _give_every_name_a_reference(is_postgres)
    _repack_kept_observations()
    if is_postgres:
        # The planner's statistics hold sample values, which erasure would not reach.
        op.execute("ALTER TABLE observations ALTER camera SET STATISTICS 0")
        op.execute("ALTER TABLE cameras ALTER name SET STATISTICS 0")


def _drop_the_unique_constraint_in_sqlite() -> None:
    """By copying the table. The caller has turned foreign keys off, so no row goes with it."""
    op.execute(
        """CREATE TABLE copied (
            id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, person_id INTEGER NOT NULL,
            digest TEXT NOT NULL, camera TEXT, time DOUBLE NOT NULL, seconds DOUBLE,
            is_reference BOOLEAN NOT NULL, source TEXT NOT NULL,
            FOREIGN KEY(person_id) REFERENCES people (id) ON DELETE CASCADE)"""
    )
    # An erased observation's id is never given out again.
    op.execute(
        "INSERT INTO sqlite_sequence SELECT 'copied', seq FROM sqlite_sequence "
        "WHERE name = 'observations'"
    )
    columns = "id, person_id, digest, camera, time, seconds, is_reference, source"
    op.execute(f"INSERT INTO copied SELECT {columns} FROM observations")
    op.drop_table("observations")
    op.rename_table("copied", "observations")
    op.create_index("ix_observations_digest", "observations", ["digest"])
    op.create_index("ix_observations_time", "observations", ["time"])
    is_reference = sa.text("is_reference = 1")
    op.create_index(
        "ix_observations_references", "observations", ["digest"], sqlite_where=is_reference
    )


def _uids() -> list[dict[str, int]]:
    """From each person's first observation, so that a gallery and its old exports get the same."""
    firsts = op.get_bind().exec_driver_sql(
        """SELECT people.id, name, digest, camera, time FROM people LEFT JOIN observations
        ON observations.id = (SELECT id FROM observations WHERE person_id = people.id
            ORDER BY time, digest LIMIT 1)"""
    )
    seeds = {row.id: (row.name, ascii(row[2:])) for row in firsts}
    # One picture may have been enrolled under two names.
    uses = Counter(first for _, first in seeds.values())
    return [
        {"uid": _number(first if uses[first] == 1 else first + ascii(name)), "person_id": person}
        for person, (name, first) in seeds.items()
    ]


def _number(seed: str) -> int:
    return int.from_bytes(hashlib.sha256(seed.encode()).digest()[:8]) >> 1


def _give_every_name_a_reference(is_postgres: bool) -> None:
    """Pruning used to leave people with nothing to match against. Their latest sighting serves."""
    latest = op.get_bind().exec_driver_sql(
        """SELECT (SELECT id FROM observations WHERE person_id = people.id
            ORDER BY time DESC, id DESC LIMIT 1)
        FROM people WHERE expires IS NULL
        AND id NOT IN (SELECT person_id FROM observations WHERE is_reference)"""
    )
    if not (ids := ",".join(str(each) for each in latest.scalars() if each)):
        return
    op.execute("UPDATE revision SET number = number + 1")
    op.execute(f"UPDATE observations SET is_reference = true WHERE id IN ({ids})")
    op.execute(
        "UPDATE templates SET written = (SELECT number FROM revision) "
        f"WHERE written IS NOT NULL AND observation_id IN ({ids})"
    )
    if is_postgres:
        op.execute(f"UPDATE vectors SET is_reference = true WHERE observation_id IN ({ids})")


def _repack_kept_observations() -> None:
    connection, last = op.get_bind(), 0
    kept = sa.table("kept", sa.column("observation_id"), sa.column("data", sa.LargeBinary))
    query = sa.select(kept).order_by(kept.c.observation_id).limit(100)
    while page := connection.execute(query.where(kept.c.observation_id > last)).all():
        for last, data in page:
            # A damaged copy stays as it is, and is reported when it is used.
            with contextlib.suppress(
                ValueError, LookupError, TypeError, AttributeError, zlib.error
            ):
                connection.execute(
                    kept.update().filter_by(observation_id=last), {"data": _npz(data)}
                )


def _npz(old: bytes) -> bytes:
    """Formats 1 and 2 kept a line of JSON that gives each part's place in the bytes after it."""
    line, _, body = old.partition(b"\n")
    header, arrays = json.loads(line), dict[str, Any]()
    skeleton, depths = header.get("skeleton") or {}, header.get("depths", [])
    parts = {name: header.get(name) for name in ("sightlines", "floor")}
    parts |= {name: skeleton.pop(name, None) for name in ("positions", "times", "confidence")}
    parts |= {f"depths/{n}": view.pop("depth") for n, view in enumerate(depths)}
    for name in ("masks", "silhouettes"):
        parts |= {f"{name}/{n}": part for n, part in enumerate(header.get(name, ()))}
    for name in ("crops", "faces"):
        for n, (start, end) in enumerate(header.get(name, ())):
            arrays[f"{name}/{n}"] = np.frombuffer(body[start:end], np.uint8)
    for name, part in ((name, part) for name, part in parts.items() if part):
        raw = np.frombuffer(zlib.decompress(body[slice(*part["at"])]), np.uint8)
        raw = np.unpackbits(raw, count=math.prod(part["shape"])) if "b" in part["type"] else raw
        arrays[name] = raw.view(part["type"]).reshape(part["shape"])
    rest = {"landmarks": header.get("landmarks", []), "frame_rate": header.get("frame_rate")}
    text = json.dumps(rest | {"depths": depths, "skeleton": skeleton or None})
    np.savez_compressed(
        file := io.BytesIO(), header=np.frombuffer(text.encode(), np.uint8), **arrays
    )
    return file.getvalue()
