"""Rebuilds templates from the kept observations, after a change of config or an upgrade."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ..contracts.errors import GalleryError, InputError, OnError, explain
from ..contracts.observation import Observation
from ..contracts.sensor import ReadOptions
from ..host.cues import ActiveCue
from ..io.packing import unpack_observation
from ..perception.pipeline import Job, Pipeline, Progress
from ..storage.database import Database
from ..storage.erasing import erase_the_unfindable
from ..storage.kinds import (
    count_unkept,
    is_current,
    is_stranded,
    stored_fingerprints,
    template_kinds,
)
from ..storage.records import put_templates
from ..storage.schema import kept, observations, templates
from .enroll import in_commits, template_columns

log = logging.getLogger(__name__)


def upgrade(
    database: Database, pipeline: Pipeline, progress: Progress | None, may_change: bool = True
) -> None:
    """Rebuild an earlier release's templates, unless the config has changed or one would be lost.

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
        reindex(database, pipeline, False, False, report, progress)


def _is_due(database: Database, cues: Sequence[ActiveCue]) -> bool:
    with database.reading() as connection:
        stored = stored_fingerprints(connection)
        kinds = template_kinds(connection)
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
        return is_outdated and is_same_config and not count_unkept(connection, cues)


@dataclass(frozen=True)
class Reindexing:
    rebuilt: int
    not_kept: int
    """Observations that needed it but of which nothing was kept."""
    erased: Sequence[str] = ()
    """The people of whom that left nothing to match against."""


def reindex(
    database: Database,
    pipeline: Pipeline,
    everything: bool,
    drop_unkept: bool,
    on_error: OnError,
    progress: Progress | None,
) -> Reindexing:
    with database.reading() as connection:
        made = sa.select(*templates.c["observation_id", "cue"]).where(is_current(pipeline.cues))
        done = set() if everything else set(map(tuple, connection.execute(made)))
        query = sa.select(*observations.c["id", "source"]).join(kept).order_by(observations.c.id)
        rebuildable = connection.execute(query).all()
        not_kept = count_unkept(connection, pipeline.cues)
    if not_kept and not drop_unkept:
        raise GalleryError(
            f"{not_kept} observation(s) have no kept copy, so they cannot "
            "be rebuilt; nothing was changed. Use their old configuration, or erase their outdated "
            "templates with --drop-unkept and enroll their files again"
        )

    def fetch(id_: int, source: str) -> Observation:
        with database.reading() as connection:
            data = connection.scalar(sa.select(kept.c.data).filter_by(observation_id=id_))
        try:
            observation = unpack_observation(data or b"").stamped(None, None, source)
        except Exception as error:
            raise InputError(
                f"{source}: the kept copy is gone or damaged: {explain(error)}"
            ) from None
        return pipeline.reader.cropper.recrop(observation)

    jobs = [
        Job(functools.partial(fetch, id_, source), ReadOptions(), id_)
        for id_, source in rebuildable
        if any((id_, cue.name) not in done for cue in pipeline.cues)
    ]
    rebuilt = 0
    items = pipeline.run(
        jobs, on_error, progress, lambda item, cue: (item.tag, cue.name) not in done
    )
    for batch in in_commits((item.tag, template_columns(item, pipeline.cues)) for item in items):
        with database.writing() as connection:
            put_templates(connection, dict(batch))
        rebuilt += len(batch)
    if not not_kept:
        return Reindexing(rebuilt, 0)
    with database.erasing() as connection:
        stranded = is_stranded(pipeline.cues)
        owners = sa.select(observations.c.person_id).join(templates).where(stranded)
        persons = set(connection.scalars(owners))
        connection.execute(templates.delete().where(stranded))
        return Reindexing(rebuilt, not_kept, erase_the_unfindable(connection, persons))
