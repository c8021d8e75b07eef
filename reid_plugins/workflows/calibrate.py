"""Gathers what a calibration is learned from: the gallery's own people, or one camera's."""

import sqlalchemy as sa

from ..contracts.dataset import Dataset, Sample
from ..contracts.errors import InputError, OnError
from ..contracts.sensor import ReadOptions
from ..evaluation.described import DescribedSet
from ..perception.pipeline import Job, Pipeline, Progress
from ..scoring.calibrating import SiteCalibration
from ..scoring.entries import Entries, Probe
from ..scoring.normalising import PEOPLE_FOR_A_MEAN
from ..scoring.scorer import with_camera_means
from ..storage.kinds import current_kinds
from ..storage.loading import load
from ..storage.schema import among, is_named, observations, people, reviews

_MOST_PEOPLE = 1000


def described_gallery(
    connection: sa.Connection, pipeline: Pipeline
) -> tuple[DescribedSet, list[int]]:
    """The latest people who were enrolled or confirmed more than once.

    Also the samples that a reviewer has rejected as one of them.
    """
    cues = [kind.cue for kind in current_kinds(connection, pipeline.cues)]
    person, is_reference = observations.c["person_id", "is_reference"]
    contents = sa.func.count(observations.c.digest.distinct())
    repeated = sa.select(person).join(people).where(is_reference, is_named)
    repeated = repeated.group_by(person).having(contents > 1)
    chosen = connection.scalars(repeated.order_by(person.desc()).limit(_MOST_PEOPLE)).all()
    look_alikes = sa.select(observations.c.id).join(reviews).where(~reviews.c.is_same)
    look_alikes = look_alikes.where(among(reviews.c.person_id, chosen), person.not_in(chosen))
    rejected = set(
        connection.scalars(look_alikes.order_by(reviews.c.id.desc()).limit(_MOST_PEOPLE))
    )
    # A picture that was enrolled at two times would pass for a perfect match.
    firsts = sa.select(sa.func.min(observations.c.id)).group_by(person, observations.c.digest)
    firsts = firsts.where(among(person, chosen), is_reference).correlate(None)
    is_wanted = observations.c.id.in_(firsts) | among(observations.c.id, rejected)
    seen = sorted(load(connection, cues, is_wanted), key=lambda each: each.id)
    samples = [Sample(each.source, str(each.person), each.camera) for each in seen]
    described = DescribedSet(pipeline, Dataset(samples, [], ""), dict(enumerate(seen)))
    return described, [index for index, each in enumerate(seen) if each.id in rejected]


def with_camera(
    site: SiteCalibration,
    pipeline: Pipeline,
    options: ReadOptions,
    folder: str,
    on_error: OnError,
    progress: Progress | None,
) -> tuple[SiteCalibration, int]:
    """Add one camera's mean vector to a calibration. Also counts the observations."""
    jobs = [Job(source, options, None) for source in pipeline.reader.sources_in(folder)]
    items = pipeline.run(jobs, on_error, progress)
    probes = [Probe.of(item.observation, item.results, 0) for item in items]
    seen = {cue.name: Entries.of(cue.name, probes) for cue in pipeline.cues}
    if not with_camera_means(SiteCalibration(), pipeline.cues, seen).camera_means:
        raise InputError(
            f"{folder}: too little data: a camera's look takes {PEOPLE_FOR_A_MEAN} "
            "observations of different people, and a cue whose templates are vectors"
        )
    return with_camera_means(site, pipeline.cues, seen), len(probes)
