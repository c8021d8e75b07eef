"""Step 3, fuse: a weighted sum of the cues' evidence. Correlated cues share their weight."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from ..contracts.arrays import Floats, Mask
from ..contracts.rule import Partials, Rule
from ..host.config import FusionConfig
from .calibrating import CueEvidence
from .weights import logistic_weights

_RIVALS = 20
Correlations = Mapping[tuple[str, str], float]
"""Between the impostor scores of two cues; zero for a pair that is not listed."""


def correlation(first: Floats, second: Floats) -> float:
    """The correlation of two cues' impostor scores, less what chance could give."""
    both = np.isfinite(first) & np.isfinite(second)
    a, b = (each[both] - each[both].sum() / max(1, both.sum()) for each in (first, second))
    scale = np.sqrt((a @ a) * (b @ b))
    return max(0.0, float(a @ b / scale - 3 / np.sqrt(both.sum()))) if scale else 0.0


def learned_weights(
    partials: Partials, same: Mask, weigh: Callable[[Floats], Floats] = logistic_weights
) -> Floats:
    """Learn a weight for each cue, at most 1, that puts genuine pairs above top impostors.

    `weigh` gives weights under which each row, a genuine pair's lead over an impostor, sums above
    zero.
    """
    evidence = np.nan_to_num(partials.evidence)[:, same.any(axis=1)].transpose(1, 2, 0)
    same = same[same.any(axis=1)]
    wrong = np.where(same, -np.inf, evidence.sum(axis=2))
    rivals = np.argsort(-wrong, axis=1)[:, : min(_RIVALS, same.shape[1] - 1)]
    probes = np.arange(len(same))[:, None]
    leads = evidence[probes, same.argmax(axis=1)[:, None]] - evidence[probes, rivals]
    weights = weigh(leads.reshape(-1, evidence.shape[2])).clip(0)
    return weights / weights.max() if weights.any() else np.ones_like(weights)


class Fused:
    """Each cue's scores and weighted evidence for probes × people, and their `total`."""

    def __init__(
        self,
        shape: tuple[int, int],
        partials: Mapping[str, CueEvidence],
        weights: Mapping[str, float],
        correlations: Correlations,
    ) -> None:
        self.partials, self._weights, self._correlations = partials, weights, correlations
        self.scores = {name: each.score for name, each in partials.items()}
        self.terms = {name: self._term(name) for name in partials}
        """Weighted evidence; zero where a cue has nothing."""
        self.total: Floats = sum(self.terms.values(), np.zeros(shape))

    def without(self, cue: str) -> "Fused":
        others = {name: each for name, each in self.partials.items() if name != cue}
        return Fused(self.total.shape, others, self._weights, self._correlations)

    def for_rule(self, config: FusionConfig, learned: Mapping[str, float]) -> Partials:
        scores = np.array(list(self.scores.values()))
        evidence = np.where(np.isnan(scores), np.nan, list(self.terms.values()))
        weights = [self._weights.get(name, 1) * learned.get(name, 1) for name in self.terms]
        return Partials(tuple(self.terms), scores, evidence, np.array(weights), config.normalise)

    def order(self, rule: Rule, config: FusionConfig, learned: Mapping[str, float]) -> Floats:
        """The rule's scores, highest first."""
        if not self.partials:
            return self.total
        combined = np.asarray(rule.combine(self.for_rule(config, learned)), np.float64)
        return np.where(np.isnan(combined), -np.inf, combined + self._tie_break)

    @cached_property
    def _tie_break(self) -> Floats:
        """A trace of the normalised scores, which orders candidates whose evidence is level."""
        standard = [each.standard for each in self.partials.values()]
        return np.asarray(1e-9 * np.nansum(standard, axis=0, dtype=np.float64))

    def _term(self, name: str) -> Floats:
        own = self.partials[name]
        shared = sum(
            value * other.strength
            for cue, other in self.partials.items()
            if (value := self._correlations.get((name, cue)))
        )
        share = own.strength / np.maximum(own.strength + shared, 1e-12) if np.any(shared) else 1
        return np.asarray(self._weights.get(name, 1) * share * own.evidence)
