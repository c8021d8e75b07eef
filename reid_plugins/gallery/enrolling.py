"""Writing descriptions to a gallery: for new observations, and again for the kept ones."""

import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa

from ..contracts.observation import Observation
from ..contracts.sensor import ReadOptions
from ..contracts.template import Template
from ..cues import ActiveCue
from ..errors import GalleryError, InputError, explain
from ..pipeline import Described, Job, OnError, Pipeline, Progress, batches_of
from ..reading.folders import file_of
from . import store
from .database import Database
from .erasing import erase_the_unfindable
from .names import is_anonymous_name
from .packing import pack_observation, pack_template, unpack_observation
from .schema import kept, observations, people, templates

if TYPE_CHECKING:
    from ..cluster import Cluster

Item = TypeVar("Item")
_Task = tuple[Sequence[Job[str]], dict[tuple[str, str], list[store.Made]], float]
"""Jobs, what the gallery already has of their people, and the time."""
_COMMIT_SECONDS = 1.0
_COMMIT_ITEMS = 500
_NO_TEMPLATE = {"quality": None, "shape": None, "data": None}


@dataclass(frozen=True)
class Enrollment:
    added: int
    already_present: int
    people: int
    claimed: int = field(default=0, kw_only=True)
    """Earlier visits, until now anonymous, that are found to be theirs."""


@dataclass(frozen=True)
class Reindexing:
    rebuilt: int
    not_kept: int
    """Observations that needed it but of which nothing was kept."""
    erased: Sequence[str] = ()
    """The people of whom that left nothing to match against."""


def enroll(
    database: Database,
    pipeline: Pipeline,
    jobs: Sequence[Job[str]],
    on_error: OnError,
    progress: Progress | None,
    cluster: "Cluster | None",
) -> Enrollment:
    """Each job's tag is a person's name."""
    now = time.time()
    with database.reading() as connection:
        store.current_kinds(connection, pipeline.cues)
        is_anonymous = people.c.expires.is_not(None)
        anonymous = {job.tag for job in jobs if is_anonymous_name(job.tag)}
        lapsing = sa.select(people.c.name).where(is_anonymous, people.c.name.in_(anonymous))
        anonymous = set(connection.scalars(lapsing))
    for name in sorted(anonymous):
        advice = "rename it, then enroll that name"
        on_error(InputError(f"'{name}' is an anonymous id, which expires: {advice}"))
    jobs = [job for job in jobs if job.tag not in anonymous]

    def task(own: Sequence[Job[str]]) -> _Task:
        with database.reading() as connection:
            return own, store.described(connection, list({job.tag for job in own})), now

    def results() -> Iterator[store.Record | InputError]:
        if not cluster:
            yield from _records(pipeline, task(jobs), progress)
            return
        batches, done = list(batches_of(jobs)), 0
        made = cluster.map(pipeline, _records, map(task, batches))
        for batch, own in zip(batches, made, strict=True):
            yield from own
            if progress:
                progress(done := done + len(batch), len(jobs))

    def commit(records: Sequence[store.Record]) -> int:
        with database.writing() as connection:
            return store.add(connection, records).added

    stored, names, commits = 0, set(), list[Future[int]]()
    # Beside the describing, which would otherwise wait for the disk.
    with ThreadPoolExecutor(1) as writer:
        for batch in _in_commits(results()):
            for failure in (each for each in batch if isinstance(each, InputError)):
                on_error(failure)
            if records := [each for each in batch if isinstance(each, store.Record)]:
                if commits:
                    commits[-1].result()
                commits.append(writer.submit(commit, records))
            stored += len(records)
            names |= {record.name for record in records}
    added = sum(each.result() for each in commits)
    return Enrollment(added, stored - added, len(names))


def _records(
    pipeline: Pipeline, task: _Task, progress: Progress | None = None
) -> Iterator[store.Record | InputError]:
    (jobs, known, now), failures = task, list[InputError]()

    def made_of(item: Described[str]) -> set[tuple[str, str]]:
        """The cues and fingerprints that the gallery has of it, at this camera and time."""
        seen, earlier = item.observation, known.get((item.tag, item.digest), ())
        return {each[:2] for each in earlier if store.is_repeat(seen.camera, seen.time, each)}

    def is_new(item: Described[str], cue: ActiveCue) -> bool:
        return (cue.name, cue.fingerprint) not in made_of(item)

    for item in pipeline.run(jobs, failures.append, progress, is_new):
        is_present = bool(made_of(item))
        error = None if is_present else item.uselessness()
        yield error or record_of(item, pipeline, now, keep=not is_present)
    yield from failures


def record_of(
    item: Described[str], pipeline: Pipeline, now: float, keep: bool = True
) -> store.Record:
    """The item's tag is the person's name."""
    observation, keep = item.observation, keep and pipeline.config.keep_observations
    return store.Record(
        name=item.tag,
        digest=item.digest,
        camera=observation.camera,
        time=now if observation.time is None else observation.time,
        source=file_of(observation.source),
        kept=pack_observation(observation) if keep and not item.sent else None,
        templates=_columns(item, pipeline.cues),
        is_dated=observation.time is not None,
    )


def reindex(
    database: Database,
    pipeline: Pipeline,
    everything: bool,
    drop_unkept: bool,
    on_error: OnError,
    progress: Progress | None,
) -> Reindexing:
    with database.reading() as connection:
        made = sa.select(*templates.c["observation_id", "cue"]).where(
            store.is_current(pipeline.cues)
        )
        done = set() if everything else set(map(tuple, connection.execute(made)))
        query = sa.select(*observations.c["id", "source"]).join(kept).order_by(observations.c.id)
        rebuildable = connection.execute(query).all()
        not_kept = store.count_unkept(connection, pipeline.cues)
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
        return pipeline.reader.cutter.recut(observation)

    jobs = [
        Job(functools.partial(fetch, id_, source), ReadOptions(), id_)
        for id_, source in rebuildable
        if any((id_, cue.name) not in done for cue in pipeline.cues)
    ]
    rebuilt = 0
    items = pipeline.run(
        jobs, on_error, progress, lambda item, cue: (item.tag, cue.name) not in done
    )
    for batch in _in_commits((item.tag, _columns(item, pipeline.cues)) for item in items):
        with database.writing() as connection:
            store.put_templates(connection, dict(batch))
        rebuilt += len(batch)
    if not not_kept:
        return Reindexing(rebuilt, 0)
    with database.erasing() as connection:
        is_stranded = store.is_stranded(pipeline.cues)
        owners = sa.select(observations.c.person_id).join(templates).where(is_stranded)
        persons = set(connection.scalars(owners))
        connection.execute(templates.delete().where(is_stranded))
        return Reindexing(rebuilt, not_kept, erase_the_unfindable(connection, persons))


def _columns(item: Described[Any], cues: Sequence[ActiveCue]) -> dict[str, dict[str, Any]]:
    return {
        cue.name: {"fingerprint": cue.fingerprint}
        | (pack_template(result) if isinstance(result, Template) else _NO_TEMPLATE)
        for cue in cues
        if (result := item.results.get(cue.name))
        and (isinstance(result, Template) or result.lasting)
    }


def _in_commits(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Large enough to be fast, and frequent enough that a kill loses about a second of work."""
    batch: list[Item] = []
    deadline = time.monotonic() + _COMMIT_SECONDS
    for item in items:
        batch.append(item)
        if len(batch) == _COMMIT_ITEMS or time.monotonic() > deadline:
            yield batch
            batch, deadline = [], time.monotonic() + _COMMIT_SECONDS
    if batch:
        yield batch
