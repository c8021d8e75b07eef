"""The fusion rule: what orders the candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from .arrays import Floats, Mask


@dataclass(frozen=True)
class Partials:
    """What a fusion rule combines: arrays of cues × probes × people, NaN where unknown."""

    cues: tuple[str, ...]
    """The names along the first axis."""
    scores: Floats
    """As the cues gave them."""
    evidence: Floats
    """Log-likelihood ratios, weighted, and discounted where cues are correlated."""
    weights: Floats
    """One for each cue: from the config, times those that the rule has learned."""
    normalise: Literal["z", "min-max", "tanh"] = "z"
    """The method behind `normalised`."""

    @cached_property
    def normalised(self) -> Floats:
        """Each cue's scores for a probe, on a common scale over the people."""
        known = np.isfinite(self.scores)
        if self.normalise == "min-max":
            low = np.fmin.reduce(self.scores, axis=2, keepdims=True)
            high = np.fmax.reduce(self.scores, axis=2, keepdims=True)
            return np.asarray((self.scores - low) / np.maximum(high - low, 1e-12))
        count = known.sum(axis=2, keepdims=True).clip(1)
        centred = self.scores - np.nansum(self.scores, axis=2, keepdims=True) / count
        z = centred / np.sqrt(np.nansum(centred**2, axis=2, keepdims=True) / count).clip(1e-12)
        return np.asarray(z if self.normalise == "z" else (np.tanh(0.01 * z) + 1) / 2)


class Rule:
    """Base class of fusion rules, which order the candidates: write `combine`."""

    learns: ClassVar[bool] = False
    """Whether `reid calibrate` must run `learn` before the rule is used."""

    def combine(self, partials: Partials) -> Floats:
        """Give one score for each of probes × people: higher is more alike, and NaN goes last."""
        raise NotImplementedError(f"{type(self).__name__} has no combine method")

    def learn(self, partials: Partials, same: Mask) -> Floats:
        """Give a weight for each cue. `same` marks the genuine pairs of probes × people."""
        raise NotImplementedError(f"{type(self).__name__} learns nothing")
