"""What a kind of database must provide to hold a gallery. `sqlite.py` and `postgres/` do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..contracts.arrays import Floats, Integers
from .kinds import TemplateKind

Columns = Mapping[str, Any]


class Query(NamedTuple):
    """A search for the templates with the highest cosines."""

    kind: TemplateKind
    vectors: Floats
    how_many: int
    sightings: bool
    """Whether observations that are no references count too."""


class Backend:
    """Base class of stores. It is made from the user's location, and whether to create one there.

    The tables and queries are shared, through SQLAlchemy. A store adds its locks, its way of
    clearing deleted bytes and, optionally, a vector index.
    """

    label: str
    """Where it is, as messages show it: without any password."""
    place: str
    """Equal for two spellings of one location."""
    folder: Path | None = None
    """The one on this machine that holds it, if any."""
    begin_reading: str
    begin_writing: str
    begin_inspecting: str
    begin_migrating: tuple[str, ...]
    """The statements that start each kind of transaction."""

    def connect(self, url: str | sa.URL, **settings: Any) -> None:
        """Make the engine. Subclasses call this when they are made."""
        own = {"backend": self}
        self.engine = sa.create_engine(url, hide_parameters=True, execution_options=own, **settings)

    def close(self) -> None:
        self.engine.dispose()

    @property
    def is_writable(self) -> bool:
        raise NotImplementedError

    def rewrite(self, turn: AbstractContextManager[object]) -> bool:
        """Clear the bytes of deleted rows from the disk. False if it must be tried again later.

        While it holds `turn`, this process's writers wait in line.
        """
        raise NotImplementedError

    def reorganise(self, kinds: Sequence[TemplateKind]) -> None:
        """Do what slow work a gallery needs once it is large. `kinds` are searched by cosine."""

    def turn_to_rebuild(self, on_wait: Callable[[], None]) -> AbstractContextManager[None]:
        """A lock across processes that holds up no other work, and that a kill frees."""
        raise NotImplementedError

    def check_integrity(self, connection: sa.Connection) -> None:
        """Raise `StoreError` if it is damaged. It is called before an import."""

    def initialise(self) -> None:
        """Prepare a blank database, just before it gets its tables."""

    def private_copy(self) -> "Backend | None":
        """A copy to work on, for a gallery that must be upgraded but may not be changed."""
        return None

    def index_templates(self, connection: sa.Connection, cue: str, rows: Sequence[Columns]) -> None:
        """Add rows that were just written to `templates` to the vector index."""

    def index_references(self, connection: sa.Connection, ids: Sequence[int]) -> None:
        """Note in the vector index that these observations have become references."""

    def update_index(self, connection: sa.Connection, kind: TemplateKind) -> None:
        """Bring a vector index that lives outside the database up to date."""

    def sweep_index(self, connection: sa.Connection) -> None:
        """Remove what was just erased from a vector index that lives outside the database."""

    def nearest(self, connection: sa.Connection, query: Query) -> list[Integers] | None:
        """For each vector, the ids of the nearest observations; None if there is no index."""
        return None


def backend_of(connection: sa.Connection) -> Backend:
    backend: Backend = connection.get_execution_options()["backend"]
    return backend
