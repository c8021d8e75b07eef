"""Pairs depth and colour images by their times, as they come from a recording."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
# One stream may be stored so many images ahead of the other.
_MOST_AHEAD = 6


def paired(
    images: Iterable[tuple[float, bool, Item]], tolerance: float
) -> Iterator[tuple[float, Item, Item | None]]:
    """Each depth image with its time, and the nearest colour image within `tolerance` seconds.

    `images` are triples of a time, whether it is depth, and the image.
    """
    colours, waiting = deque[tuple[float, Item]](maxlen=_MOST_AHEAD), deque[tuple[float, Item]]()

    def pair(time: float, depth: Item) -> tuple[float, Item, Item | None]:
        near = [each for each in colours if abs(each[0] - time) <= tolerance]
        return time, depth, min(near, key=lambda each: abs(each[0] - time))[1] if near else None

    for time, is_depth, image in images:
        (waiting if is_depth else colours).append((time, image))
        # A depth image waits until no nearer colour image can come.
        while waiting and (
            len(waiting) > _MOST_AHEAD or (colours and colours[-1][0] >= waiting[0][0])
        ):
            yield pair(*waiting.popleft())
    yield from (pair(*each) for each in waiting)
