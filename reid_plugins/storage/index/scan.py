"""Exact nearest-neighbour search in an int8 matrix, by dot product."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from ...contracts.arrays import Floats, Integers
from ...host.networks import open_network
from ...host.parallel import map_ahead

Codes = NDArray[np.int8]
CHUNK = 8192
"""A matrix has a multiple of this many rows."""
_GROUP, _CHUNKS_A_TASK, _FEW_QUERIES = 16, 8, 2


def quantise(vectors: Floats, top: int = 127) -> tuple[Codes, Floats]:
    """Each row as whole numbers up to `top`, and the scale that brings them back."""
    scales = abs(vectors).max(axis=1).clip(1e-12) / np.float32(top)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def nearest_rows(codes: Codes, scales: Floats, queries: Floats, count: int) -> list[Integers]:
    """For each query, the `count` best rows, unordered. Those with a scale of zero are out."""
    dots = _dots_with(queries)

    def peaks(first: int) -> Floats:
        found = []
        for start in range(first, min(len(codes), first + _CHUNKS_A_TASK * CHUNK), CHUNK):
            scores = dots(codes[start : start + CHUNK])
            scores *= scales[start : start + CHUNK, None]
            found.append(scores.reshape(_GROUP, -1, len(queries)).max(axis=0).T)
        return np.hstack(found)

    # The best rows lie in the groups with the highest peaks, so only those are looked at again.
    groups = np.hstack(list(map_ahead(peaks, range(0, len(codes), _CHUNKS_A_TASK * CHUNK))))

    def best(query: int) -> Integers:
        chunk, group = np.divmod(highest(groups[query], count), CHUNK // _GROUP)
        rows = ((chunk * CHUNK + group)[:, None] + np.arange(0, CHUNK, CHUNK // _GROUP)).ravel()
        rows = rows[scales[rows] > 0]
        return np.asarray(rows[highest(codes[rows] @ queries[query] * scales[rows], count)])

    return list((map_ahead if len(queries) > 1 else map)(best, range(len(queries))))


def highest(values: Floats, count: int) -> Integers:
    """Where the `count` highest are, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.asarray(np.argpartition(values, -count)[-count:])


def _dots_with(queries: Floats) -> Callable[[Codes], Floats]:
    """Rows × queries. SimSIMD is fastest where memory sets the pace, a matrix product where not."""
    if len(queries) <= _FEW_QUERIES:
        whole, cdist = quantise(queries)[0], _cdist()
        return lambda codes: np.asarray(cdist(codes, whole)).reshape(len(codes), -1)
    # Over 63, the sums of AVX2's byte multiplication overflow.
    columns = np.ascontiguousarray(quantise(queries, 63)[0].T)
    return lambda codes: _product().run(None, {"rows": codes.view(np.uint8) ^ 128, "by": columns})[
        0
    ]


def _cdist() -> Any:
    return functools.partial(simsimd.cdist, metric="dot", out_dtype="float32")


@functools.cache
def _product() -> Any:
    """One MatMulInteger; tests/test_scale.py holds its source."""
    return open_network(Path(__file__).with_name("product.onnx"))[0]
