"""Chooses the index for each cue."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Integers
from ...contracts.cue import Cue
from ...contracts.template import Templates
from ...cues import ActiveCue
from .. import store
from ..database import Database, state_of
from ..sqlite import Sqlite
from . import pgvector
from .files import FileIndex
from .held import HeldIndex


class Shortlists:
    def __init__(self, database: Database, sightings: bool) -> None:
        self._backend, self._sightings = database.backend, sightings
        self._files: dict[store.Kind, FileIndex] = {}
        self._held: dict[store.Kind, HeldIndex] = {}

    def drop_held(self) -> None:
        self._held.clear()

    def prepare(self, connection: sa.Connection, kinds: Sequence[store.Kind]) -> None:
        for kind in kinds:
            self._file_index(connection, kind)

    def nearest(
        self, connection: sa.Connection, cue: ActiveCue, fitted: Cue, queries: Templates, count: int
    ) -> list[Integers]:
        """The ids of the observations most like each query."""
        nothing = [np.empty(0, int)] * len(queries)
        for kind in store.current_kinds(connection, [cue]):
            if fitted.is_vector:
                if files := self._file_index(connection, kind):
                    return files.nearest(queries.unit, count, self._sightings)
                if not isinstance(self._backend, Sqlite) and kind.size <= pgvector.WIDEST:
                    return pgvector.nearest(
                        connection, cue.name, queries.unit, count, self._sightings
                    )
            held = self._held.setdefault(kind, HeldIndex(kind, self._sightings))
            held.update(connection)
            try:
                return held.nearest(fitted, queries, count)
            except Exception:
                # One probe must not cost the others their lists. Scoring says what is wrong.
                alone = (queries.take([row]) for row in range(len(queries)) if len(queries) > 1)
                each = [self.nearest(connection, cue, fitted, one, count)[0] for one in alone]
                return each or nothing
        return nothing

    def _file_index(self, connection: sa.Connection, kind: store.Kind) -> FileIndex | None:
        if not (isinstance(self._backend, Sqlite) and self._backend.is_writable):
            return None
        index = self._files.setdefault(kind, FileIndex(self._backend.index_folder, kind))
        index.update(connection, state_of(connection).number)
        return index
