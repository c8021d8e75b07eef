"""Open-set identification: half the people are enrolled, and all are probed. It gives the FPIR."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..contracts.arrays import Floats, Mask
from ..contracts.dataset import Trial
from ..scoring.calibrating import SiteCalibration
from ..scoring.deciding import decide
from .described import DescribedSet, in_batches
from .metrics import cllr, interval, share_above

CONFIDENT = 0.9
_NON_MATCHES_A_PROBE = 50


def halves(described: DescribedSet) -> Iterator[Trial]:
    """Each trial of the headline condition twice, with one half enrolled and then the other."""
    trials, people, cameras = described.dataset.trials, described.people, described.cameras
    for seed, trial in enumerate(t for t in trials if t.condition == trials[0].condition):
        gallery, probes = described.readable(trial.gallery), described.readable(trial.probes)
        if described.dataset.exclude_same_camera:
            home = {people[i]: cameras[i] for i in gallery}
            gallery = [i for i in gallery if cameras[i] == home[people[i]]]
            probes = [i for i in probes if cameras[i] != home.get(people[i])]
        both = np.random.default_rng(seed).permutation(
            np.intersect1d(people[gallery], people[probes])
        )
        for half in map(set, np.array_split(both, 2)):
            if half:
                yield Trial([i for i in gallery if people[i] in half], probes)


class OpenSet:
    """The decision on each probe of some trials. Nothing is fitted but on those enrolled."""

    def __init__(
        self, described: DescribedSet, trials: Iterable[Trial], site: SiteCalibration
    ) -> None:
        self._config, self._cues = described.pipeline.config, described.cues
        parts: dict[str, list[np.ndarray]] = defaultdict(list)
        for trial in trials:
            for name, values in self._decided(described, trial, site):
                parts[name].append(values)
        self._arrays = {name: np.concatenate(each) for name, each in parts.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def __bool__(self) -> bool:
        return bool(self._arrays and 0 < self["is_enrolled"].mean() < 1)

    @property
    def cllr(self) -> float:
        return cllr(self["matches"], self["non_matches"])

    def named_at(self, rates: Floats | float, cue: str = "") -> Floats:
        """The enrolled named rightly by the best threshold on a cue's scores, or on evidence."""
        leaders, is_enrolled = self[f"top {cue}"], self["is_enrolled"]
        right = np.where(self[f"is_right {cue}"], leaders, -np.inf)[is_enrolled]
        return share_above(right, leaders[~is_enrolled], rates)

    def summary(self) -> dict[str, Any]:
        is_enrolled, is_named, is_right = self["is_enrolled"], self["is_named"], self["is_right "]
        is_confident = is_named & (self["probability"] >= CONFIDENT)
        rate = self._config.false_match_rate

        def share(hits: Mask, among: Mask) -> dict[str, Any]:
            bounds = interval(hits[among], self["person"][among])
            return {"share": bounds and float(hits[among].mean()), "interval": bounds}

        return {
            "false_match_rate": rate,
            "strangers_named": share(is_named, ~is_enrolled),
            "enrolled_named_rightly": share(is_named & is_right, is_enrolled),
            "enrolled_named_wrongly": share(is_named & ~is_right, is_enrolled),
            "enrolled_called_unknown": share(self["is_unknown"], is_enrolled),
            "confident_matches_right": share(is_right, is_confident),
            "enrolled_with_confident_match": share(is_confident & is_right, is_enrolled),
            "best_threshold": {cue: float(self.named_at(rate, cue)) for cue in self._cues},
            "cllr": self.cllr,
        }

    def _decided(
        self, described: DescribedSet, trial: Trial, site: SiteCalibration
    ) -> Iterator[tuple[str, np.ndarray]]:
        matcher, entries = described.matcher(trial.gallery, site)
        for batch in in_batches(trial.probes, matcher):
            fused = matcher.fuse(described.take(batch))
            same = described.people[batch][:, None] == described.people[entries]
            rows, leaders = np.arange(len(batch)), matcher.order(fused).argmax(axis=1)
            decided = [
                decide(evidence, leader, len(entries), self._config)[:2]
                for evidence, leader in zip(fused.total, leaders, strict=True)
            ]
            yield "person", described.people[batch]
            yield "is_enrolled", same.any(axis=1)
            yield "is_named", np.array([decision == "match" for decision, _ in decided])
            yield "is_unknown", np.array([decision == "unknown" for decision, _ in decided])
            yield "probability", np.array([probability for _, probability in decided])
            yield "top ", fused.total[rows, leaders]
            yield "is_right ", same[rows, leaders]
            yield "matches", fused.total[same]
            yield "non_matches", fused.total[~same][:: len(entries) // _NON_MATCHES_A_PROBE + 1]
            for cue in self._cues:
                scores = np.fmax(fused.scores.get(cue, np.full(same.shape, -np.inf)), -np.inf)
                yield f"top {cue}", scores.max(axis=1)
                yield f"is_right {cue}", same[rows, scores.argmax(axis=1)]
