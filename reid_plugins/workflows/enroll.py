"""Enrolls people: describes their sources, and stores the templates in batches."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa

from ..contracts.errors import InputError, OnError
from ..contracts.template import Template
from ..host.cues import ActiveCue
from ..io.files import file_of
from ..io.names import is_anonymous_name
from ..io.packing import pack_observation, pack_template
from ..perception.pipeline import Described, Job, Pipeline, Progress, batches_of
from ..storage.database import Database
from ..storage.kinds import current_kinds
from ..storage.records import Record, StoredDescription, add_records, is_repeat, stored_descriptions
from ..storage.reviews import Reviews
from ..storage.schema import is_anonymous, people

if TYPE_CHECKING:
    from .cluster import Cluster

Item = TypeVar("Item")
_Task = tuple[Sequence[Job[str]], dict[tuple[str, str], list[StoredDescription]], float]
"""Jobs, what the gallery already has of their people, and the time."""
_COMMIT_SECONDS = 1.0
_COMMIT_ITEMS = 500
_NO_TEMPLATE = {"quality": None, "shape": None, "data": None}


@dataclass(frozen=True)
class Enrollment:
    """What an enrollment has done."""

    added: int
    """The number of new observations."""
    already_present: int
    """The number that the gallery had before."""
    people: int
    """How many people they show."""
    claimed: int = field(default=0, kw_only=True)
    """The number of earlier, anonymous visits that were found to be theirs."""


def enroll(
    database: Database,
    pipeline: Pipeline,
    jobs: Sequence[Job[str]],
    on_error: OnError,
    progress: Progress | None,
    cluster: "Cluster | None",
) -> Enrollment:
    """Describe and store the jobs' sources. Each job's tag is the name of its person."""
    now = time.time()
    with database.reading() as connection:
        current_kinds(connection, pipeline.cues)
        anonymous = {job.tag for job in jobs if is_anonymous_name(job.tag)}
        lapsing = sa.select(people.c.name).where(is_anonymous, people.c.name.in_(anonymous))
        anonymous = set(connection.scalars(lapsing))
    for name in sorted(anonymous):
        advice = "rename it, then enroll that name"
        on_error(InputError(f"'{name}' is an anonymous id, which expires: {advice}"))
    jobs = [job for job in jobs if job.tag not in anonymous]

    def task(own: Sequence[Job[str]]) -> _Task:
        with database.reading() as connection:
            return own, stored_descriptions(connection, list({job.tag for job in own})), now

    def results() -> Iterator[Record | InputError]:
        if not cluster:
            yield from _records(pipeline, task(jobs), progress)
            return
        batches, done = list(batches_of(jobs)), 0
        made = cluster.map(pipeline, _records, map(task, batches))
        for batch, own in zip(batches, made, strict=True):
            yield from own
            if progress:
                progress(done := done + len(batch), len(jobs))

    def commit(records: Sequence[Record]) -> int:
        with database.writing() as connection:
            return add_records(connection, records).added

    stored, names, digests, commits = 0, set(), set(), list[Future[int]]()
    # Beside the describing, which would otherwise wait for the disk.
    with ThreadPoolExecutor(1) as writer:
        for batch in in_commits(results()):
            for failure in (each for each in batch if isinstance(each, InputError)):
                on_error(failure)
            if records := [each for each in batch if isinstance(each, Record)]:
                if commits:
                    commits[-1].result()
                commits.append(writer.submit(commit, records))
            stored += len(records)
            names |= {record.name for record in records}
            digests |= {record.digest for record in records}
    added = sum(each.result() for each in commits)
    # A reviewer could otherwise give the same picture to someone else.
    Reviews(database).withdraw(digests)
    return Enrollment(added, stored - added, len(names))


def _records(
    pipeline: Pipeline, task: _Task, progress: Progress | None = None
) -> Iterator[Record | InputError]:
    (jobs, known, now), failures = task, list[InputError]()

    def made_of(item: Described[str]) -> set[tuple[str, str]]:
        """The cues and fingerprints that the gallery has of it, at this camera and time."""
        seen, earlier = item.observation, known.get((item.tag, item.digest), ())
        return {each[:2] for each in earlier if is_repeat(seen.camera, seen.time, each)}

    def is_new(item: Described[str], cue: ActiveCue) -> bool:
        return (cue.name, cue.fingerprint) not in made_of(item)

    for item in pipeline.run(jobs, failures.append, progress, is_new):
        is_present = bool(made_of(item))
        error = None if is_present else item.error_if_unusable()
        yield error or record_of(item, pipeline, now, keep=not is_present)
    yield from failures


def record_of(item: Described[str], pipeline: Pipeline, now: float, keep: bool = True) -> Record:
    """The row to store for a described observation, whose tag is its person's name."""
    observation, keep = item.observation, keep and pipeline.config.keep_observations
    return Record(
        name=item.tag,
        digest=item.digest,
        camera=observation.camera,
        time=now if observation.time is None else observation.time,
        source=file_of(observation.source),
        kept=pack_observation(observation) if keep and not item.received else None,
        templates=template_columns(item, pipeline.cues),
        is_dated=observation.time is not None,
        attributes=pipeline.attributes(observation, item.results),
    )


def template_columns(item: Described[Any], cues: Sequence[ActiveCue]) -> dict[str, dict[str, Any]]:
    return {
        cue.name: {"fingerprint": cue.fingerprint}
        | (pack_template(result) if isinstance(result, Template) else _NO_TEMPLATE)
        for cue in cues
        if (result := item.results.get(cue.name))
        and (isinstance(result, Template) or result.lasting)
    }


def in_commits(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Batch items for speed, but so that a kill loses only about a second of work."""
    batch: list[Item] = []
    deadline = time.monotonic() + _COMMIT_SECONDS
    for item in items:
        batch.append(item)
        if len(batch) == _COMMIT_ITEMS or time.monotonic() > deadline:
            yield batch
            batch, deadline = [], time.monotonic() + _COMMIT_SECONDS
    if batch:
        yield batch
