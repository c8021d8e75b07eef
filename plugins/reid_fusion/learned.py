"""Rules that learn one weight for each cue's evidence. A missing cue's evidence is zero."""

import numpy as np
from numpy.typing import NDArray

from reid_plugins import Floats, Partials, Rule, boosted_weights, logistic_weights, ranksvm_weights

_RIVALS = 20


class _Learned(Rule):
    learns = True

    def combine(self, partials: Partials) -> Floats:
        return np.tensordot(partials.weights, np.nan_to_num(partials.evidence), axes=1)

    def learn(self, partials: Partials, same: NDArray[np.bool_]) -> Floats:
        """Learns to put the right person ahead of the most convincing wrong ones."""
        evidence = np.nan_to_num(partials.evidence)[:, same.any(axis=1)].transpose(1, 2, 0)
        same = same[same.any(axis=1)]
        wrong = np.where(same, -np.inf, evidence.sum(axis=2))
        rivals = np.argsort(-wrong, axis=1)[:, : min(_RIVALS, same.shape[1] - 1)]
        probes = np.arange(len(same))[:, None]
        leads = evidence[probes, same.argmax(axis=1)[:, None]] - evidence[probes, rivals]
        weights = self.weigh(leads.reshape(-1, evidence.shape[2])).clip(0)
        return weights / weights.max() if weights.any() else np.ones_like(weights)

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
