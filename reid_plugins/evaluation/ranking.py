"""Closed-set ranking: runs a data set's trials through the same code that `identify` uses."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.dataset import Trial
from ..contracts.errors import InputError
from ..contracts.template import Template
from ..scoring.calibrating import SiteCalibration
from .described import DescribedSet, in_batches
from .metrics import Ranking, rank

FUSED = ""
_CMC_RANKS = 50
OnScores = Callable[[Sequence[int], Sequence[int], Mapping[str, Floats]], None]
"""Told some probes, the gallery's entries, and each cue's scores for them."""


@dataclass
class Outcome:
    """The rankings of one condition, for each cue and for FUSED."""

    parts: dict[str, list[Ranking]] = field(default_factory=lambda: defaultdict(list))
    without: dict[str, list[Ranking]] = field(default_factory=lambda: defaultdict(list))
    """Of the fusion, less each cue."""
    probes: list[int] = field(default_factory=list)
    rivals: list[tuple[int, float]] = field(default_factory=list)
    """For each probe, a sample of the wrong entry that came highest, and its evidence."""
    unread: int = 0

    def ranking(self, name: str = FUSED) -> Ranking:
        return Ranking.joined(self.parts[name])


@dataclass
class TrialRunner:
    """Runs every trial of a data set, and collects the rankings by condition."""

    described: DescribedSet
    site: SiteCalibration = field(default_factory=SiteCalibration)
    rerank: bool = False
    leave_out: bool = False
    on_scores: OnScores | None = None
    """Hears of the first trial."""
    calibrate: Callable[[Sequence[int]], SiteCalibration] | None = None
    """Makes a trial's calibration from its training samples."""

    def run(self) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = defaultdict(Outcome)
        for number, trial in enumerate(self.described.dataset.trials):
            self._run(trial, outcomes[trial.condition], None if number else self.on_scores)
        scored = {
            n: each for n, each in outcomes.items() if each.probes and each.ranking().first.any()
        }
        if not scored:
            raise InputError(
                "no probe has a right answer in the gallery: there is nothing to score"
            )
        return scored

    def _run(self, trial: Trial, outcome: Outcome, on_scores: OnScores | None) -> None:
        described, by_camera = self.described, self.described.dataset.exclude_same_camera
        gallery, probes, train = map(described.readable, (trial.gallery, trial.probes, trial.train))
        outcome.unread += len(trial.probes) - len(probes) * bool(gallery)
        if not gallery:
            return
        if len(names := {described.dataset.samples[index].person for index in gallery}) < 2:
            raise InputError(
                f"the gallery holds one person, '{names.pop()}', who would always come first: "
                "each person needs a folder or a name of their own"
            )
        site = self.calibrate(train or gallery) if self.calibrate else self.site
        matcher, entries = described.matcher(gallery, site, train, by_camera)
        if self.rerank:
            matcher.rerank_for(described.take(probes))
        for batch in in_batches(probes, matcher):
            fused = matcher.fuse(described.take(batch), self.rerank)
            order, known = matcher.order(fused), fused.scores
            people = described.people[batch], described.people[entries]
            cameras = (described.cameras[batch], described.cameras[entries]) if by_camera else ()
            outcome.parts[FUSED].append(rank(order, *people, *cameras))
            for name in described.cues:
                own = known[name] if name in known else np.full(order.shape, np.nan, np.float32)
                outcome.parts[name].append(rank(own, *people, *cameras))
                if self.leave_out and len(described.cues) > 1:
                    rest = matcher.order(fused.without(name))
                    outcome.without[name].append(rank(rest, *people, *cameras))
            rivals = np.where(people[0][:, None] == people[1], -np.inf, order).argmax(axis=1)
            outcome.probes += batch
            if self.rerank and (on_scores or self.leave_out):
                # What is written beside a name must be that person's own.
                fused = matcher.fuse(described.take(batch))
            outcome.rivals += [(entries[c], fused.total[row, c]) for row, c in enumerate(rivals)]
            if on_scores:
                on_scores(batch, entries, fused.scores)


def summarise(described: DescribedSet, outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """The figures of `reid evaluate --json`. A probe on which a cue abstains is its miss."""

    def of_cue(name: str, outcome: Outcome) -> dict[str, Any]:
        results = (each.results.get(name) for each in described.take(outcome.probes))
        found = outcome.ranking(name).summary()
        if name in outcome.without:
            without = Ranking.joined(outcome.without[name]).summary()
            found["adds"] = outcome.ranking().summary()["rank1"] - without["rank1"]
        return found | {"abstained": sum(not isinstance(each, Template) for each in results)}

    def figures(outcome: Outcome) -> dict[str, Any]:
        fused = outcome.ranking()
        return fused.summary() | {
            "cmc": fused.cmc(min(_CMC_RANKS, int(fused.gallery_size.max()))).tolist(),
            "queries": int((fused.first > 0).sum()),
            "dropped_queries": int((fused.first == 0).sum()) + outcome.unread,
            "cues": {name: of_cue(name, outcome) for name in described.cues},
        }

    dataset = described.dataset
    conditions = {name: figures(outcome) for name, outcome in outcomes.items()}
    result = next(iter(conditions.values())) | {
        "protocol": dataset.protocol,
        "same_camera": "excluded" if dataset.exclude_same_camera else "kept",
    }
    return result | ({"conditions": conditions} if len(conditions) > 1 else {})
