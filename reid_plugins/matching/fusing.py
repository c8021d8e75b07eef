"""Adds up the cues' evidence, and says how often a stranger would reach a given sum."""

from collections.abc import Sequence

import numpy as np

from ..contracts.arrays import Floats
from .discount import discounts
from .evidence import Partial, evidence_of

_STANDARD = np.linspace(-7, 9, 641)
_DENSITY = np.exp(-(_STANDARD**2) / 2) / np.exp(-(_STANDARD**2) / 2).sum()
_BINS = 400


class Fused:
    """`terms` is cues × probes × people: discounted evidence, zero where a cue has nothing."""

    def __init__(
        self,
        cues: Sequence[str],
        partials: Sequence[Partial],
        correlation: Floats,
        weights: Floats,
        crowd: Floats | None = None,
    ) -> None:
        """`crowd` says, for probes × people, how many each stands for, if not just themself."""
        self.crowd = np.broadcast_to(1.0, partials[0].score.shape) if crowd is None else crowd
        self.cues, self.partials, self.weights = cues, partials, weights
        self._correlation = correlation
        self.present = np.array([np.isfinite(each.score) for each in partials])
        self.terms = np.zeros(self.present.shape)
        for term, each, present in zip(self.terms, partials, self.present, strict=True):
            evidence = evidence_of(each.standard, each.separation, each.reliability)
            np.copyto(term, evidence, where=present)
        if len(partials) > 1:
            self.terms *= self._discounts(np.s_[:, :])[0].reshape(self.terms.shape)
        else:
            self.terms *= weights[0]
        self.total: Floats = self.terms.sum(axis=0)

    def stranger_chance(self, probe: int, person: int) -> float:
        """The chance that someone else gets at least this total against this person."""
        shares, widths = (each[:, 0] for each in self._discounts((probe, person)))
        curves = [
            share
            * evidence_of(
                _STANDARD * width, each.separation[probe, person], each.reliability[probe, person]
            )
            for each, share, width, present in zip(
                self.partials, shares, widths, self.present, strict=True
            )
            if present[probe, person]
        ]
        needed = self.total[probe, person] - sum(curve[0] for curve in curves)
        if needed <= 1e-9:
            return 1.0
        # Every term rises from its floor, so mass that has passed `needed` never comes back.
        below = np.ones(1)
        for curve in curves:
            edges = curve[0] + needed * (np.arange(_BINS + 1) - 0.5) / (_BINS - 0.5)
            rising = curve + 1e-12 * np.arange(len(curve))
            under = np.interp(edges, rising, np.cumsum(_DENSITY) - _DENSITY / 2, left=0, right=1)
            below = np.convolve(below, np.diff(under))[:_BINS]
        return max(0.0, 1 - float(below.sum()))

    def _discounts(self, pairs: tuple[int, int] | tuple[slice, slice]) -> tuple[Floats, Floats]:
        """Cues × those pairs. A cue whose templates have lapsed has no strength."""
        strengths = [
            np.ravel(each.separation[pairs] * np.sqrt(each.reliability[pairs]) * present[pairs])
            for each, present in zip(self.partials, self.present, strict=True)
        ]
        shares, widths = discounts(
            self._correlation, np.nan_to_num(np.array(strengths, np.float32))
        )
        return shares * self.weights[:, None], widths
