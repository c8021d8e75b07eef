"""Rules that learn one weight for each cue's evidence. A missing cue's evidence is zero."""

import numpy as np
from numpy.typing import NDArray

from reid_plugins import (
    Floats,
    Partials,
    Rule,
    boosted_weights,
    learned_weights,
    logistic_weights,
    ranksvm_weights,
)


class _Learned(Rule):
    learns = True

    def combine(self, partials: Partials) -> Floats:
        return np.tensordot(partials.weights, np.nan_to_num(partials.evidence), axes=1)

    def learn(self, partials: Partials, same: NDArray[np.bool_]) -> Floats:
        return learned_weights(partials, same, self.weigh)

    def weigh(self, leads: Floats) -> Floats:
        """Weights that make each row, a right person's lead over a wrong one, sum above zero."""
        raise NotImplementedError


class Logistic(_Learned):
    def weigh(self, leads: Floats) -> Floats:
        return logistic_weights(leads)


class RankSvm(_Learned):
    def weigh(self, leads: Floats) -> Floats:
        return ranksvm_weights(leads)


class AdaBoost(_Learned):
    def weigh(self, leads: Floats) -> Floats:
        return boosted_weights(leads)
