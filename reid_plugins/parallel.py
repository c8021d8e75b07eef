"""Ordered work on all cores, with a bounded amount in flight."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[In], size: int) -> Iterator[list[In]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def map_ahead(work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """Like `map`, on threads: the decoders and networks that do the work release the GIL."""
    workers = min(cores(), 8)
    pending: deque[Future[Out]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
