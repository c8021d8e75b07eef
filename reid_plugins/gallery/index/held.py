"""A cue's templates held in memory, for cues whose comparison only they can make."""

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Integers
from ...contracts.cue import Cue
from ...contracts.template import Templates
from ...scoring.entries import checked_scores
from .. import store
from .scan import highest

_PART = 4096


class HeldIndex:
    """It only grows: after an erasure it is to be dropped."""

    def __init__(self, kind: store.Kind, sightings: bool) -> None:
        self._kind, self._sightings = kind, sightings
        self._mark = store.BEGINNING
        self._ids: list[int] = []
        self._parts: list[Templates] = []

    def update(self, connection: sa.Connection) -> None:
        for page in store.written_after(connection, self._kind, self._mark):
            if rows := [row for row in page if self._sightings or row.is_reference]:
                new = store.unpacked(self._kind.cue, rows)
                is_short = self._parts and len(self._parts[-1]) < _PART
                self._parts.append(Templates([*self._parts.pop(), *new]) if is_short else new)
                self._ids += [row.id for row in rows]
            self._mark = page[-1].written, page[-1].id

    def nearest(self, cue: Cue, probes: Templates, count: int) -> list[Integers]:
        """The observations that score highest, for each probe."""
        ids = np.array(self._ids, int)
        parts = [checked_scores(cue, probes, part).values for part in self._parts]
        scores = np.hstack([np.empty((len(probes), 0), np.float32), *parts])
        known = ((np.flatnonzero(np.isfinite(row)), row) for row in scores)
        return [ids[columns[highest(row[columns], count)]] for columns, row in known]
