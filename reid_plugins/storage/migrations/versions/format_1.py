"""Format 1: people, observations and templates."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _observation_key() -> sa.Column[int]:
    target = sa.ForeignKey("observations.id", ondelete="CASCADE")
    return sa.Column("observation_id", sa.Integer, target, primary_key=True)


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("expires", sa.Double, index=True),
        sqlite_autoincrement=True,
    )
    person = sa.ForeignKey("people.id", ondelete="CASCADE")
    op.create_table(
        "observations",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("person_id", sa.Integer, person, nullable=False),
        sa.Column("digest", sa.Text, nullable=False, index=True),
        sa.Column("camera", sa.Text),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("seconds", sa.Double),
        sa.Column("is_reference", sa.Boolean, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.UniqueConstraint("person_id", "digest"),
        sqlite_autoincrement=True,
    )
    op.create_table("kept", _observation_key(), sa.Column("data", sa.LargeBinary, nullable=False))
    op.create_table(
        "templates",
        _observation_key(),
        sa.Column("cue", sa.Text, primary_key=True),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("quality", sa.Double),
        sa.Column("shape", sa.Text),
        sa.Column("data", sa.LargeBinary),
    )
    op.create_table(
        "settings",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.JSON, nullable=False),
    )
    counter = op.create_table("revision", sa.Column("number", sa.Integer, nullable=False))
    op.bulk_insert(counter, [{"number": 0}])
