"""Format 4: attributes to search by, names without case or accents, and merges to undo."""

import sqlalchemy as sa
from alembic import op

from reid_plugins.io.names import folded

revision = "4"
down_revision = "3"
_COLOURS = "black white grey red orange yellow green blue purple pink brown"


def upgrade() -> None:
    op.add_column("people", sa.Column("folded", sa.Text, nullable=False, server_default=""))
    op.add_column("reviews", sa.Column("probability", sa.Double))
    connection = op.get_bind()
    names = connection.exec_driver_sql("SELECT id, name FROM people")
    if rows := [{"id": id_, "folded": folded(name)} for id_, name in names]:
        connection.execute(sa.text("UPDATE people SET folded = :folded WHERE id = :id"), rows)
    shares = [f"{part}_{colour}" for part in ("upper", "lower") for colour in _COLOURS.split()]
    observation = sa.ForeignKey("observations.id", ondelete="CASCADE")
    op.create_table(
        "attributes",
        sa.Column("observation_id", sa.Integer, observation, primary_key=True),
        sa.Column("height", sa.Double),
        *(sa.Column(name, sa.SmallInteger) for name in shares),
    )
    person = sa.ForeignKey("people.id", ondelete="CASCADE")
    op.create_table(
        "merges",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("person_id", sa.Integer, person, nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("undo", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    if connection.dialect.name == "postgresql":
        # The planner's statistics hold sample values, which erasure would not reach.
        for column in ("people folded", "attributes height", "merges name", "merges undo"):
            op.execute("ALTER TABLE {} ALTER {} SET STATISTICS 0".format(*column.split()))
