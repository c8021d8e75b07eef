"""Learns linear weights from `leads`: rows of a genuine pair's features less an impostor's."""

import numpy as np

from ..contracts.arrays import Floats


def _both_ways(leads: Floats) -> tuple[Floats, Floats]:
    """As two classes: every other row is turned around."""
    leads = np.repeat(leads, 2, axis=0) if len(leads) < 2 else leads
    signs = np.resize(np.array([1, -1], leads.dtype), len(leads))
    return leads * signs[:, None], signs


def logistic_weights(leads: Floats) -> Floats:
    """Learn weights under which each row sums above zero, by logistic regression."""
    from sklearn.linear_model import LogisticRegression

    return np.asarray(LogisticRegression(fit_intercept=False).fit(*_both_ways(leads)).coef_[0])


def ranksvm_weights(leads: Floats, cost: float = 0.2) -> Floats:
    """Learn weights under which each row sums above zero, by a linear ranking SVM."""
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=cost, fit_intercept=False, dual=False, tol=1e-2)
    return np.asarray(machine.fit(*_both_ways(leads)).coef_[0])


def boosted_weights(leads: Floats, rounds: int = 300) -> Floats:
    """Learn such weights by confidence-rated AdaBoost (Schapire and Singer, 1999)."""
    scales = 2 * np.sqrt((leads**2).mean(axis=0)).clip(1e-9)
    votes = np.ascontiguousarray((leads / scales).clip(-1, 1).T, np.float32)
    weights, attention = np.zeros(len(votes)), np.full(len(leads), 1 / len(leads), np.float32)
    for _ in range(rounds):
        edges = votes @ attention
        best = int(edges.argmax())
        # An edge that chance alone would give is not worth learning.
        if edges[best] < 0.25 * np.linalg.norm(attention):
            break
        step = np.arctanh(min(edges[best], np.float32(0.999)))
        weights[best] += step
        attention *= np.exp(-step * votes[best])
        attention /= attention.sum()
    return np.asarray(weights / scales)
