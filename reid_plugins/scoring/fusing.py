"""Step 3: a weighted sum of the cues' evidence. Cues that err together share their weight."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ..config import FusionConfig
from ..contracts.arrays import Floats
from ..contracts.rule import Partials, Rule
from .calibrating import Partial
from .normalising import trust

Correlations = Mapping[tuple[str, str], float]
"""Between the impostor scores of two cues; zero for a pair that is not listed."""


def correlation(first: Floats, second: Floats) -> float:
    """Of two cues' scores for the same impostor pairs, shrunk toward zero where those are few."""
    both = np.isfinite(first) & np.isfinite(second)
    a, b = (each[both] - each[both].sum() / max(1, both.sum()) for each in (first, second))
    scale = np.sqrt((a @ a) * (b @ b))
    return max(0.0, trust(int(both.sum())) * float(a @ b / scale)) if scale else 0.0


class Fused:
    """Arrays of probes × people, by cue."""

    def __init__(
        self,
        shape: tuple[int, int],
        partials: Mapping[str, Partial],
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
        """Where evidence is level, as at its floor or from a silent cue, scores still know best."""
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
