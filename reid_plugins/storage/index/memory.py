"""An index in memory, for cues with their own comparison and for stores without an index."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from ...contracts.arrays import Integers
from ...contracts.cue import Cue
from ...contracts.template import Template, Templates
from ...host.cues import checked_scores
from ...host.parallel import isolated
from ..kinds import BEGINNING, TemplateKind, unpacked_templates, written_after
from .scan import highest

_PART = 4096


class MemoryIndex:
    """One kind of templates in memory. It only grows, so is dropped after an erasure."""

    def __init__(self, kind: TemplateKind, sightings: bool) -> None:
        self._kind, self._sightings = kind, sightings
        self._mark = BEGINNING
        self._ids: list[int] = []
        self._parts: list[Templates] = []

    def update(self, connection: sa.Connection) -> None:
        for page in written_after(connection, self._kind, self._mark):
            if rows := [row for row in page if self._sightings or row.is_reference]:
                new = unpacked_templates(self._kind.cue, rows)
                is_short = self._parts and len(self._parts[-1]) < _PART
                self._parts.append(Templates([*self._parts.pop(), *new]) if is_short else new)
                self._ids += [row.id for row in rows]
            self._mark = page[-1].written, page[-1].id

    def nearest(self, cue: Cue, probes: Templates, count: int) -> list[Integers]:
        """For each probe, the ids of the observations that score highest."""
        ids = np.array(self._ids, int)

        def search(batch: Sequence[Template]) -> list[Integers]:
            parts = [checked_scores(cue, Templates(batch), part).values for part in self._parts]
            scores = np.hstack([np.empty((len(batch), 0), np.float32), *parts])
            known = ((np.flatnonzero(np.isfinite(row)), row) for row in scores)
            return [ids[columns[highest(row[columns], count)]] for columns, row in known]

        # A probe on which the cue raises gets no shortlist. Scoring says what is wrong.
        return isolated(search, list(probes), lambda probe, error: ids[:0])
