"""Rebuilds the templates that an earlier release made, from the observations that it kept."""

import functools
import logging
from collections.abc import Sequence

from ..cues import ActiveCue
from ..gallery import enrolling, store
from ..gallery.database import Database
from ..pipeline import Pipeline, Progress

log = logging.getLogger(__name__)


def upgrade(
    database: Database, pipeline: Pipeline, progress: Progress | None, may_change: bool = True
) -> None:
    """Does nothing where the configuration has changed too, or where a template would be lost.

    Matching then says how to go on. Each second's work is committed, so after a kill the next
    process carries on; one that comes meanwhile waits, and then finds nothing left to do.
    """
    if not _is_due(database, pipeline.cues):
        return
    if not (may_change and database.is_writable) and not database.work_on_a_copy():
        return
    with database.rebuilding(lambda: log.warning("%s: waiting for its upgrade", database.label)):
        if not _is_due(database, pipeline.cues):
            return
        log.warning("%s: rebuilding the templates of an earlier release, once", database.label)
        report = functools.partial(log.warning, "%s")
        enrolling.reindex(database, pipeline, False, False, report, progress)


def _is_due(database: Database, cues: Sequence[ActiveCue]) -> bool:
    with database.reading() as connection:
        stored = store.fingerprints(connection)
        kinds = store.kinds(connection)
        is_outdated = any(
            k.cue == c.name and k.fingerprint in c.superseded for k in kinds for c in cues
        )
        # Abstentions count here: they too tell which configuration filled the gallery.
        is_same_config = all(
            fingerprint == cue.fingerprint or fingerprint in cue.superseded
            for cue in cues
            for name, fingerprint in stored
            if name == cue.name
        )
        return is_outdated and is_same_config and not store.count_unkept(connection, cues)
