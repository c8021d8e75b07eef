"""A data set whose samples have been described by every cue, ready to be matched."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from ..contracts.dataset import Dataset
from ..contracts.errors import OnError, raise_error
from ..contracts.sensor import ReadOptions
from ..contracts.template import Template
from ..host.parallel import batched
from ..perception.pipeline import Job, Pipeline, Progress
from ..scoring.calibrating import SiteCalibration
from ..scoring.entries import Entries, Probe
from ..scoring.matcher import Matcher
from ..scoring.scorer import Scorer

_PAIRS_A_BATCH = 2_000_000


class DescribedSet:
    """A data set's templates, by sample. Samples that could not be read are left out."""

    def __init__(self, pipeline: Pipeline, dataset: Dataset, probes: Mapping[int, Probe]) -> None:
        self.pipeline, self.dataset, self.probes = pipeline, dataset, probes
        self._digests: dict[int, str] = {}
        self._training: tuple[list[int], dict[str, Entries]] = [], {}
        samples = dataset.samples
        self.people = np.unique([each.person for each in samples], return_inverse=True)[1]
        self.cameras = np.unique([str(each.camera) for each in samples], return_inverse=True)[1]
        self.cues = [
            cue.name
            for cue in pipeline.cues
            if any(isinstance(each.results.get(cue.name), Template) for each in probes.values())
        ]
        """Those that describe any sample."""

    @classmethod
    def read(
        cls,
        pipeline: Pipeline,
        dataset: Dataset,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> Self:
        used = {i for t in dataset.trials for part in (t.gallery, t.probes, t.train) for i in part}
        jobs = [
            Job(sample.source, ReadOptions(camera=sample.camera, kind=sample.kind), index)
            for index, sample in enumerate(dataset.samples)
            if index in used
        ]
        # A protocol asks who is who, however long ago the pictures were taken.
        probes, digests = {}, {}
        for item in pipeline.run(jobs, on_error, progress):
            seen, digests[item.tag] = item.observation, item.digest
            probes[item.tag] = Probe(seen.source, seen.camera, 0, item.results)
        described = cls(pipeline, dataset, probes)
        described._digests = digests
        return described

    def are_copies(self, one: int, other: int) -> bool:
        """Whether two samples were read, and have the same content."""
        return one in self._digests and self._digests[one] == self._digests.get(other)

    def only(self, indices: Sequence[int]) -> "DescribedSet":
        return DescribedSet(self.pipeline, self.dataset, {i: self.probes[i] for i in indices})

    def readable(self, indices: Sequence[int]) -> list[int]:
        return [index for index in indices if index in self.probes]

    def take(self, indices: Sequence[int]) -> list[Probe]:
        return [self.probes[index] for index in indices]

    def entries(self, indices: Sequence[int]) -> dict[str, Entries]:
        probes, people = self.take(indices), self.people[list(indices)]
        return {cue.name: Entries.of(cue.name, probes, people) for cue in self.pipeline.cues}

    def matcher(
        self,
        gallery: Sequence[int],
        site: SiteCalibration,
        train: Sequence[int] = (),
        per_sample: bool = False,
    ) -> tuple[Matcher, list[int]]:
        """Enroll some samples: by person, or `per_sample`. Also gives a sample of each entry."""
        labels = np.arange(len(gallery)) if per_sample else self.people[list(gallery)]
        _, first, entry = np.unique(labels, return_index=True, return_inverse=True)
        samples = [gallery[index] for index in first]
        names = [self.dataset.samples[index].person for index in samples]
        if train and self._training[0] != list(train):
            self._training = list(train), self.entries(train)
        training = self._training[1] if train else None
        references = self.take(gallery)
        scorer = Scorer(self.pipeline, references, entry, site, training)
        return Matcher(scorer, names, references, entry), samples


def in_batches(probes: Sequence[int], matcher: Matcher) -> Iterator[list[int]]:
    return batched(probes, max(1, _PAIRS_A_BATCH // max([1, *map(len, matcher.gallery.values())])))
