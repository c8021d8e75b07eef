"""Two-covariance PLDA: how measures vary between people and within one, and their score.

Each set of measures, with whatever gaps and errors it has, becomes an estimate of the same few
independent traits, and pairs are compared on those.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reid_plugins import Floats, Integers, Scores

_TRAITS, _WILDEST, _DEGREES = 48, 3, 5
# Under this, a ratio says only "not this person", and lost joints give any number.
_LOWEST_RATIO = -12
# What to expect of a match between two long walks.
_FULL_RATIO = 20
_PRIOR_PEOPLE, _PRIOR_REPEATS = 40, 25
_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Traits:
    """People × traits."""

    standard: Floats
    """Scaled to a deviation of one over the population."""
    sureness: Floats
    """The correlation with the person's true trait."""


@dataclass(frozen=True, eq=False)
class Population:
    mean: Floats
    between: Floats
    within: Floats
    typical: Floats
    """The variance that a usual measure's own error adds; infinite for one that is rarely there."""

    def likelihood(self, values: Floats, errors: Floats) -> float:
        """The log-likelihood of these templates, up to a constant, under a Student's t."""
        total, spread = 0.0, self.between + self.within
        for own, error in zip(values - self.mean, errors, strict=True):
            seen = np.isfinite(own)
            covariance = spread[np.ix_(seen, seen)] + np.diag(error[seen] ** 2)
            root = np.linalg.cholesky(covariance)
            distance = (np.linalg.solve(root, own[seen]) ** 2).sum()
            total -= np.log(np.diag(root)).sum()
            total -= (_DEGREES + seen.sum()) / 2 * np.log1p(distance / _DEGREES)
        return total

    def shifted_to(self, values: Floats, same_measure: np.ndarray, doubt: float) -> "Population":
        """With the means of these people, as far as they are more sure than `doubt` allows."""
        counts = np.isfinite(values).sum(axis=0)
        seen, variances = counts > 0, np.diag(self.between + self.within)
        gaps = np.nansum(values - self.mean, axis=0)[seen] / counts[seen]
        # What shifts a measure in one view shifts it in the others.
        shifts = np.sqrt(np.outer(variances, variances)) * (
            0.8 * same_measure + 0.2 * np.eye(len(seen))
        )
        chance = (self.between + self.within) / np.maximum.outer(counts, counts).clip(1)
        blend = (doubt * shifts + chance)[np.ix_(seen, seen)]
        return replace(
            self, mean=self.mean + doubt * shifts[:, seen] @ np.linalg.solve(blend, gaps)
        )

    def steadied(self, values: Floats, people: Integers) -> "Population":
        """For a tracker of unknown noise: `within` scaled as a whole, to these people's repeats.

        One factor is known after a few repeats, long before `refitted` can tell measures apart.
        """
        order = np.argsort(people, kind="stable")
        changes = np.diff(values[order], axis=0)[np.diff(people[order]) == 0]
        ratios = changes**2 / (2 * np.diag(self.within))
        if not np.isfinite(ratios).any():
            return self
        # A normal square's median is 0.455. Enrollments are more alike than later visits will be.
        factor = np.clip(2 * np.nanmedian(ratios) / 0.455, 0.1, 3)
        return replace(self, within=self.within * factor ** (len(ratios) / (len(ratios) + 1.5)))

    def refitted(
        self, values: Floats, errors: Floats, people: Integers, prior: float = 1
    ) -> "Population":
        """With the spreads of these people, weighed against its own by their number."""
        known = np.isfinite(values)
        ids, own = np.unique(people, return_inverse=True)
        scale = np.sqrt(np.diag(self.between + self.within))
        # One lost joint must not set the spread of a measure.
        centred = np.where(known, values - self.mean, 0).clip(-4 * scale, 4 * scale)
        counts, sums = np.zeros((2, len(ids), len(scale)))
        np.add.at(counts, own, known)
        np.add.at(sums, own, centred)
        means, repeats = sums / counts.clip(1), counts[own]
        is_repeat = known & (repeats > 1)
        residuals = (centred - means[own]) * is_repeat * np.sqrt(repeats / (repeats - 1).clip(1))
        variances = np.where(known, errors, np.nan) ** 2
        usual = np.sort(variances, axis=0)[known.sum(axis=0) // 2, np.arange(len(scale))]
        # Part of the scatter is already in each measure's own error.
        own_share = 0.5 * np.nansum(variances * is_repeat, axis=0) / is_repeat.sum(axis=0).clip(1)
        within = _blend(self.within, residuals, is_repeat, prior * _PRIOR_REPEATS * 2, own_share)
        excess = np.diag(within) / counts.clip(1).mean(axis=0)
        between = _blend(self.between, means, counts > 0, prior * _PRIOR_PEOPLE, excess)
        typical = np.where(known.mean(axis=0) > 0.2, usual, np.inf)
        return Population(self.mean, between, within, typical)

    @cached_property
    def _loadings(self) -> tuple[Floats, Floats]:
        """Measures × traits, and the noise beside them. Usual errors in traits are independent."""
        scale = np.sqrt(np.diag(self.between))
        variances, axes = np.linalg.eigh(self.between / np.outer(scale, scale))
        loadings = scale[:, None] * axes * np.sqrt(variances.clip(0))
        noise = self.within + np.diag(np.minimum(self.typical, 30 * scale**2))
        turned = loadings @ np.linalg.eigh(loadings.T @ np.linalg.solve(noise, loadings))[1]
        rest = turned[:, :-_TRAITS]
        return turned[:, -_TRAITS:], self.within + rest @ rest.T

    def traits(self, values: Floats, errors: Floats) -> Traits:
        loadings, noise = self._loadings
        total = noise + loadings @ loadings.T
        standard, sureness = np.zeros((2, len(values), loadings.shape[1]), np.float32)
        for row, (own, error) in enumerate(zip(values, errors, strict=True)):
            # Two walks that share a lost joint would agree on a trait that nobody else has.
            wild = 4 * ((own - self.mean) ** 2 - _WILDEST**2 * np.diag(total)).clip(0)
            seen = np.isfinite(own)
            covariance = total[np.ix_(seen, seen)] + np.diag((error**2 + wild)[seen])
            gains = np.linalg.solve(covariance, loadings[seen])
            sureness[row] = np.sqrt((gains * loadings[seen]).sum(axis=0).clip(1e-9, 0.995))
            standard[row] = (own - self.mean)[seen] @ gains / sureness[row]
        return Traits(standard, sureness)


def _blend(prior: Floats, rows: Floats, known: np.ndarray, weight: float, excess: Floats) -> Floats:
    """A covariance from rows with gaps, less `excess` on its diagonal, drawn towards `prior`."""
    pairs = known.T.astype(float) @ known
    sums = rows.T @ rows
    variances = np.diag(sums)
    # Few rows give many chance correlations.
    sums = 0.8 * sums
    np.fill_diagonal(sums, np.maximum(variances - excess * np.diag(pairs), 0.85 * variances))
    blend = (sums + weight * prior) / (pairs + weight)
    scale = np.outer(*[np.sqrt(np.diag(blend))] * 2)
    spreads, axes = np.linalg.eigh(blend / scale)
    return np.asarray((axes * spreads.clip(0.02)) @ axes.T * scale)


def compare_traits(probes: Traits, gallery: Traits) -> Scores:
    """The log-likelihood ratio of each pair. Its support is the one to expect of a true match."""
    values, support = np.zeros((2, len(probes.standard), len(gallery.standard)), np.float32)
    step, theirs = max(1, _PAIRS_AT_ONCE // values.shape[1]), gallery.standard
    for first in range(0, len(values), step):
        rows = slice(first, first + step)
        ours, link = probes.standard[rows, None], probes.sureness[rows, None] * gallery.sureness
        spare = 1 - link**2
        support[rows] = -np.log(spare).sum(axis=2) / 2
        agreement = link * ours * theirs - link**2 * (ours**2 + theirs**2) / 2
        values[rows] = support[rows] + (agreement / spare).sum(axis=2)
    return Scores(values.clip(_LOWEST_RATIO), (support / _FULL_RATIO).clip(0, 1))
