"""Rules that learn one weight for each cue's evidence. A missing cue's evidence is zero."""

import numpy as np
from numpy.typing import NDArray

from reid_plugins import Floats, Partials, Rule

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


def _both_ways(leads: Floats) -> tuple[Floats, Floats]:
    return np.concatenate([leads, -leads]), np.repeat([1.0, -1.0], len(leads))


class Logistic(_Learned):
    def weigh(self, leads: Floats) -> Floats:
        from sklearn.linear_model import LogisticRegression

        return np.asarray(LogisticRegression(fit_intercept=False).fit(*_both_ways(leads)).coef_[0])


class RankSvm(_Learned):
    def weigh(self, leads: Floats) -> Floats:
        from sklearn.svm import LinearSVC

        machine = LinearSVC(C=0.1, fit_intercept=False, dual=False)
        return np.asarray(machine.fit(*_both_ways(leads)).coef_[0])


class AdaBoost(_Learned):
    """With confidence-rated learners (Schapire and Singer, 1999): each is one cue's lead."""

    def weigh(self, leads: Floats) -> Floats:
        leads = leads / max(abs(leads).max(), 1e-9)
        weights = np.zeros(leads.shape[1])
        attention = np.full(len(leads), 1 / len(leads))
        for _ in range(300):
            edges = attention @ leads
            best = int(edges.argmax())
            if edges[best] < 1e-4:
                break
            step = np.arctanh(min(edges[best], 0.999))
            weights[best] += step
            attention *= np.exp(-step * leads[:, best])
            attention /= attention.sum()
        return weights
