"""k-reciprocal re-ranking (Zhong et al., 2017), on sparse neighbourhoods, never a full matrix."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..contracts.arrays import Floats, Integers
from ..contracts.template import unit_rows
from ..host.parallel import map_ahead

_ROWS_A_TASK, _GROUP = 256, 32


def rerank(
    probes: Floats, gallery: Floats, k1: int = 20, k2: int = 6, original_share: float = 0.3
) -> Floats:
    """Re-rank by k-reciprocal neighbours, and give scores of probes × gallery vectors.

    Two pictures are alike if they have the same mutual neighbours among all that are given.
    """
    vectors = unit_rows(np.concatenate([probes, gallery]).astype(np.float32))
    count, split = len(vectors), len(probes)
    scores = np.empty((split, count - split), np.float32)

    def neighbours(first: int) -> tuple[Integers, Floats]:
        likeness = vectors[first : first + _ROWS_A_TASK] @ vectors.T
        scores[first : first + _ROWS_A_TASK] = likeness[: max(0, split - first), split:]
        return _highest(likeness, min(k1 + 1, count)), (2 - 2 * likeness.min(axis=1)).clip(1e-6)

    parts = zip(*map_ahead(neighbours, range(0, count, _ROWS_A_TASK)), strict=True)
    nearest, farthest = map(np.concatenate, parts)

    def among(k: int) -> sparse.csr_array:
        columns = nearest[:, :k]
        starts = np.arange(count + 1) * columns.shape[1]
        return sparse.csr_array(
            (np.ones(columns.size, "f"), columns.flatten(), starts), (count, count)
        )

    mutual, close = (
        each.multiply(each.T).tocsr() for each in map(among, (k1 + 1, round(k1 / 2) + 1))
    )
    # A mutual neighbour brings its own close ones along, if most of them are shared.
    shared = (mutual @ close.T).multiply(mutual).tocsr()
    shared.data = (shared.data > 2 / 3 * close.sum(axis=1)[shared.indices]).astype(np.float32)
    sets = (mutual + shared @ close).tocsr()
    for first in range(0, count, _ROWS_A_TASK):
        starts = sets.indptr[first : first + _ROWS_A_TASK + 1]
        rows, span = (
            first + np.repeat(np.arange(len(starts) - 1), np.diff(starts)),
            slice(*starts[[0, -1]]),
        )
        likeness = np.einsum("ij,ij->i", vectors[rows], vectors[sets.indices[span]])
        sets.data[span] = np.exp(-(((2 - 2 * likeness) / farthest[rows]) ** 2))
    sets = sparse.diags_array(1 / sets.sum(axis=1).clip(1e-9)) @ sets
    sets = (among(k2) @ sets / min(k2, count)).tocsr()
    overlap_of = _overlaps(sets[:split], sets[split:].tocsc())

    def finish(first: int) -> None:
        rows = slice(first, min(split, first + 32))
        overlap = overlap_of(rows)
        original = ((2 - 2 * scores[rows]) / farthest[rows, None]) ** 2
        jaccard = 1 - overlap / (2 - overlap)
        scores[rows] = 1 - (1 - original_share) * jaccard - original_share * original

    list(map_ahead(finish, range(0, split, 32)))
    return scores


def _highest(values: Floats, k: int) -> Integers:
    """The columns of each row's k highest values, in order. Only the best groups are searched."""
    groups = values.shape[1] // _GROUP
    if groups <= k:
        return np.argsort(-values, axis=1, kind="stable")[:, :k]
    peaks = values[:, : groups * _GROUP].reshape(len(values), _GROUP, groups).max(axis=1)
    best = np.argpartition(peaks, -k, axis=1)[:, -k:]
    columns = (best[:, :, None] + groups * np.arange(_GROUP)).reshape(len(values), -1)
    rest = np.arange(groups * _GROUP, values.shape[1])
    columns = np.hstack([columns, np.broadcast_to(rest, (len(values), len(rest)))])
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1)[:, :k]
    return np.take_along_axis(columns, order, axis=1)


def _overlaps(ours: sparse.csr_array, theirs: sparse.csc_array) -> Callable[[slice], Floats]:
    """For some probes, the sum of minima of their neighbourhoods with each gallery entry's."""

    def overlap(rows: slice) -> Floats:
        own = ours[rows].tocoo()
        met = theirs[:, own.col]
        counts, width = np.diff(met.indptr), theirs.shape[0]
        cells = np.repeat(own.row.astype(np.intp) * width, counts) + met.indices
        minima = np.minimum(met.data, np.repeat(own.data, counts))
        return (
            np.bincount(cells, minima, own.shape[0] * width).reshape(-1, width).astype(np.float32)
        )

    return overlap
