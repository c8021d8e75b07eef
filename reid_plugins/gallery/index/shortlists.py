"""Chooses the index for each cue."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Integers
from ...contracts.cue import Cue
from ...contracts.template import Templates
from .. import store
from ..database import Database, state_of
from ..sqlite import Sqlite
from . import pgvector
from .files import FileIndex
from .held import HeldIndex


class Shortlists:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._files: dict[store.Kind, FileIndex] = {}
        self._held: dict[tuple[store.Kind, bool], HeldIndex] = {}

    def drop_held(self) -> None:
        self._held.clear()

    def prepare(self, connection: sa.Connection, kinds: Sequence[store.Kind]) -> None:
        for kind in kinds:
            self._file_index(connection, kind)

    def nearest(
        self,
        connection: sa.Connection,
        kind: store.Kind,
        cue: Cue,
        queries: Templates,
        count: int,
        sightings: bool,
    ) -> list[Integers]:
        """The ids of the references, or of all `sightings`, most like each query."""
        if cue.is_vector:
            if files := self._file_index(connection, kind):
                return files.nearest(queries.unit, count, sightings)
            if not isinstance(self._database.backend, Sqlite) and kind.size <= pgvector.WIDEST:
                return pgvector.nearest(connection, kind.cue, queries.unit, count, sightings)
        held = self._held.setdefault((kind, sightings), HeldIndex(kind, sightings))
        held.update(connection)
        try:
            return held.nearest(cue, queries, count)
        except Exception:
            # One probe must not cost the others their lists. Scoring says what is wrong.
            alone = (queries.take([row]) for row in range(len(queries)) if len(queries) > 1)
            each = [self.nearest(connection, kind, cue, one, count, sightings)[0] for one in alone]
            return each or [np.empty(0, int)]

    def _file_index(self, connection: sa.Connection, kind: store.Kind) -> FileIndex | None:
        backend = self._database.backend
        if not (isinstance(backend, Sqlite) and backend.is_writable):
            return None
        index = self._files.setdefault(kind, FileIndex(backend.index_folder, kind))
        index.update(connection, state_of(connection).number)
        return index
