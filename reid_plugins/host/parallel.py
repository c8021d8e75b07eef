"""Runs work in batches and on threads, in order and with a bounded amount in flight."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[In], size: int) -> Iterator[list[In]]:
    """Split items into lists of `size`; the last may be shorter."""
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


def in_background(
    sources: Sequence[Iterable[Out]],
    size: int,
    stop: threading.Event | None = None,
    drop: bool = False,
) -> Iterator[Out]:
    """The sources' items as they come, each source on its own thread, and `size` at most waiting.

    With `drop`, a new item pushes out the oldest instead of waiting for room.
    """
    waiting, changed = deque[Out](maxlen=size), threading.Condition()
    errors: list[BaseException] = []
    running, is_wanted = len(sources), True

    def fill(source: Iterable[Out]) -> None:
        nonlocal running
        try:
            for item in source:
                with changed:
                    changed.wait_for(lambda: drop or len(waiting) < size or not is_wanted)
                    if not is_wanted:
                        break
                    waiting.append(item)
                    changed.notify_all()
            getattr(source, "close", lambda: None)()
        except BaseException as error:
            errors.append(error)
        finally:
            with changed:
                running -= 1
                changed.notify_all()

    threads = [threading.Thread(target=fill, args=(each,), daemon=True) for each in sources]
    for thread in threads:
        thread.start()
    try:
        while not (stop and stop.is_set()):
            with changed:
                if not changed.wait_for(lambda: waiting or errors or not running, 0.2):
                    continue
                if not waiting:
                    if errors:
                        raise errors[0]
                    return
                item = waiting.popleft()
                changed.notify_all()
            yield item
    finally:
        with changed:
            is_wanted = False
            changed.notify_all()
        # A thread still inside a decoder when Python exits would abort it.
        for thread in threads:
            thread.join(2)


def isolated(
    work: Callable[[Sequence[In]], Sequence[Out]],
    batch: Sequence[In],
    failed: Callable[[In, BaseException], Out],
) -> list[Out]:
    """Run `work` on the batch, or else item by item. `failed` answers for an item that raises."""
    try:
        return list(work(batch)) if batch else []
    except (Exception, SystemExit) as error:
        if len(batch) == 1:
            return [failed(batch[0], error)]
        return [isolated(work, [item], failed)[0] for item in batch]
