"""Calibration by prior-weighted logistic regression (Brümmer and de Villiers, 2011)."""

from collections.abc import Mapping

import numpy as np

from reid_plugins import Calibrator, Floats, Pairs

# Slope and offset are quadratics in the quality: zero for none, and monotonic by the bounds.
_TERMS = "slope", "slope_if_clear", "offset", "offset_if_clear", "same_camera"
_BOUNDS = (0, None), (0, None), (None, 0), (None, 0), (None, 0)
# About the share of genuine pairs in a search, so that the fit is best where names are given.
_PRIOR = 0.003
_RIDGE, _WIDEST_SEPARATION = 0.02, 5.0


def _features(pairs: Pairs) -> list[Floats]:
    early, late = pairs.quality * (2 - pairs.quality), pairs.quality**2
    return [early * pairs.standard, late * pairs.standard, early, late, late * pairs.same_camera]


class Logistic(Calibrator):
    def fit(self, genuine: Pairs, impostors: Pairs, people: int) -> dict[str, float]:
        from scipy.optimize import minimize
        from scipy.special import expit

        rows = np.hstack([_features(genuine), _features(impostors)], dtype=np.float64).T
        sizes = len(genuine.standard), len(impostors.standard)
        signs = np.repeat([1, -1], sizes)
        weights = np.repeat([1 / sizes[0], 1 / _PRIOR / sizes[1]], sizes)
        # Few people are easily separated, so the terms are drawn toward those of normal scores.
        apart = min(genuine.separation, _WIDEST_SEPARATION)
        normal, ridge = np.array([apart / 2, apart / 2, 0, -(apart**2) / 2, 0]), _RIDGE / people

        def cost(terms: Floats) -> tuple[float, Floats]:
            margins, gap = signs * (rows @ terms + np.log(_PRIOR)), terms - normal
            value = weights @ np.logaddexp(0, -margins) + ridge * gap @ gap
            return value, 2 * ridge * gap - (weights * signs * expit(-margins)) @ rows

        found = minimize(cost, normal, jac=True, bounds=_BOUNDS, tol=1e-13).x
        return dict(zip(_TERMS, found.tolist(), strict=True))

    def evidence(self, pairs: Pairs, terms: Mapping[str, float]) -> Floats:
        features = zip(_TERMS, _features(pairs), strict=True)
        return np.asarray(sum(terms[name] * values for name, values in features))
