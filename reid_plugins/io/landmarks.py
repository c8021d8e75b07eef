"""Reads a picture's 2D joints from the file `NAME.landmarks.json` beside it."""

import json
import os
from collections.abc import Callable

from ..contracts.errors import InputError
from ..contracts.observation import Landmarks

SUFFIX = ".landmarks.json"


def landmarks_beside(image: str, size_of: Callable[[], tuple[int, int]], rows: int) -> Landmarks:
    """The joints, scaled to a picture of so many `rows`; none without such a file."""
    path = os.path.splitext(image)[0] + SUFFIX
    if not os.path.exists(path):
        return {}
    size = size_of()
    with open(path, "rb") as file:
        text = file.read(1 << 20)
    try:
        joints = {str(n): (float(x), float(y)) for n, (x, y) in json.loads(text).items()}
    except (AttributeError, RecursionError, TypeError, ValueError):
        raise InputError(f'{path}: expected pixels by joint, as {{"hip_left": [20, 64]}}') from None
    if not all(
        -size[0] <= x <= 2 * size[0] and -size[1] <= y <= 2 * size[1] for x, y in joints.values()
    ):
        raise InputError(f"{path}: its joints lie far outside the picture")
    return {name: (x * rows / size[1], y * rows / size[1]) for name, (x, y) in joints.items()}
