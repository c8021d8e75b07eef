"""Runs a data set's protocol through the same code that `identify` uses."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.dataset import Dataset, Trial
from ..contracts.sensor import ReadOptions
from ..contracts.template import Template
from ..errors import InputError
from ..matching.matcher import Matcher, Probe, entries_of
from ..matching.site import SiteCalibration
from ..parallel import batched
from ..pipeline import Job, OnError, Pipeline, Progress, raise_error
from .metrics import Ranking, rank

FUSED = ""
_PAIRS_A_BATCH = 2_000_000
_CMC_RANKS = 50


class DescribedSet:
    """A data set after every cue has seen it. Samples that could not be read are left out."""

    def __init__(
        self,
        pipeline: Pipeline,
        dataset: Dataset,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> None:
        self.pipeline, self.dataset = pipeline, dataset
        used = {i for t in dataset.trials for part in (t.gallery, t.probes, t.train) for i in part}
        jobs = [
            Job(sample.source, ReadOptions(camera=sample.camera, kind=sample.kind), index)
            for index, sample in enumerate(dataset.samples)
            if index in used
        ]
        # A protocol asks who is who, however long ago the pictures were taken.
        self.probes = {
            item.tag: Probe(item.observation.source, item.observation.camera, 0, item.results)
            for item in pipeline.run(jobs, on_error, progress)
        }
        self.names, self.people = np.unique(
            [s.person for s in dataset.samples], return_inverse=True
        )
        self.cameras = np.unique([str(s.camera) for s in dataset.samples], return_inverse=True)[1]

    def readable(self, indices: Sequence[int]) -> list[int]:
        return [index for index in indices if index in self.probes]

    def matcher(
        self,
        gallery: Sequence[int],
        train: Sequence[int],
        site: SiteCalibration,
        apart: bool = False,
    ) -> tuple[Matcher, list[int]]:
        """Also a sample of each enrolled entry. `apart` enrolls every sample on its own."""
        labels = np.arange(len(gallery)) if apart else self.people[list(gallery)]
        _, first, entry = np.unique(labels, return_index=True, return_inverse=True)
        samples = [gallery[index] for index in first]

        def entries(indices: Sequence[int], people: Any) -> dict[str, Any]:
            probes = [self.probes[index] for index in indices]
            return {cue.name: entries_of(cue.name, probes, people)[1] for cue in self.pipeline.cues}

        training = entries(train, self.people[list(train)]) if train else None
        names = [self.dataset.samples[index].person for index in samples]
        return Matcher(self.pipeline, names, entries(gallery, entry), site, training), samples

    def in_batches(self, probes: Sequence[int], matcher: Matcher) -> Iterator[list[int]]:
        return batched(probes, max(1, _PAIRS_A_BATCH // len(matcher.names)))


@dataclass
class Outcome:
    """The rankings of one condition, for each cue and for FUSED."""

    parts: dict[str, list[Ranking]] = field(default_factory=lambda: defaultdict(list))
    probes: list[int] = field(default_factory=list)
    rivals: list[int] = field(default_factory=list)
    """For each probe, a sample of the wrong entry that came highest."""
    unread: int = 0

    def ranking(self, name: str = FUSED) -> Ranking:
        return Ranking.joined(self.parts[name])


def run_trials(described: DescribedSet, site: SiteCalibration) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = defaultdict(Outcome)
    for trial in described.dataset.trials:
        _run_trial(described, trial, site, outcomes[trial.condition])
    if not any(each.probes and each.ranking().first.any() for each in outcomes.values()):
        raise InputError("no probe has a right answer in the gallery, so there is nothing to score")
    return {
        name: each for name, each in outcomes.items() if each.probes and each.ranking().first.any()
    }


def _run_trial(
    described: DescribedSet, trial: Trial, site: SiteCalibration, outcome: Outcome
) -> None:
    gallery, probes = described.readable(trial.gallery), described.readable(trial.probes)
    outcome.unread += len(trial.probes) - len(probes) * bool(gallery)
    if not gallery:
        return
    by_camera = described.dataset.exclude_same_camera
    matcher, entries = described.matcher(gallery, described.readable(trial.train), site, by_camera)
    usable = [
        cue.name for cue in described.pipeline.cues if _ever_describes(described.probes, cue.name)
    ]
    for batch in described.in_batches(probes, matcher):
        scored = matcher.score([described.probes[index] for index in batch])
        fused = matcher.panel.fuse(len(batch), scored.scores)
        order = matcher.order(fused)
        matrices: dict[str, Floats] = {
            name: np.full(order.shape, np.nan, np.float32) for name in usable
        }
        matrices |= {
            name: each.score for name, each in zip(fused.cues, fused.partials, strict=False)
        }
        people = described.people[batch], described.people[entries]
        cameras = (described.cameras[batch], described.cameras[entries]) if by_camera else ()
        for name, scores in (matrices | {FUSED: order}).items():
            outcome.parts[name].append(rank(scores, *people, *cameras))
        wrong = np.where(people[0][:, None] == people[1], -np.inf, order)
        outcome.probes += batch
        outcome.rivals += [entries[column] for column in wrong.argmax(axis=1)]


def _ever_describes(probes: Mapping[int, Probe], cue: str) -> bool:
    return any(isinstance(probe.results[cue], Template) for probe in probes.values())


def summarise(described: DescribedSet, outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """The figures of `reid evaluate --json`. A probe on which a cue abstains is its miss."""

    def figures(outcome: Outcome) -> dict[str, Any]:
        fused = outcome.ranking()
        probes = [described.probes[index] for index in outcome.probes]
        cues = {
            name: outcome.ranking(name).summary()
            | {"abstained": sum(not isinstance(p.results[name], Template) for p in probes)}
            for name in outcome.parts
            if name != FUSED
        }
        return fused.summary() | {
            "cmc": fused.cmc(min(_CMC_RANKS, int(fused.gallery_size.max()))).tolist(),
            "queries": int((fused.first > 0).sum()),
            "dropped_queries": int((fused.first == 0).sum()) + outcome.unread,
            "cues": cues,
        }

    dataset = described.dataset
    conditions = {name: figures(outcome) for name, outcome in outcomes.items()}
    result = next(iter(conditions.values())) | {
        "protocol": dataset.protocol,
        "same_camera": "excluded" if dataset.exclude_same_camera else "kept",
    }
    return result | ({"conditions": conditions} if len(conditions) > 1 else {})
