"""The JSON that Microsoft's `offline_processor` writes beside a recording."""

import codecs
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from reid_plugins import Body, InputError

from ..families import AZURE, key_of
from ..text import head_of

log = logging.getLogger(__name__)
_TAIL = 8192
WRAP_SECONDS = 2**32 / 1e6
"""Its times are microseconds in 32 bits, so they start again every 72 minutes."""


def is_skeleton_json(path: Path) -> bool:
    head = head_of(path)
    return any(
        key in head for key in (b'"bone_list"', b'"joint_names"', b'"joint_positions"', b'"k4abt_')
    )


def skeletons_in(path: Path) -> Iterator[tuple[float, list[Body]]]:
    """Each frame's device time in seconds, with its bodies. The file is never in memory whole."""
    known, count, time = AZURE.rows, 0, 0.0
    try:
        names = _joint_names(path)
        rows = [known[key_of(name)] for name in names]
        for frame in _items(path, "frames.item"):
            bodies = []
            for body in frame.get("bodies") or ():
                positions = np.zeros((len(known), 3))
                positions[rows] = np.array(body["joint_positions"], float).reshape(-1, 3) / 1000
                bodies.append(AZURE.body(str(body["body_id"]), positions))
            stated = float(frame["timestamp_usec"]) / 1e6
            time, count = stated + wraps_between(stated, time) if count else stated, count + 1
            yield time, bodies
    except ijson.JSONError:
        if not count:
            raise InputError(f"{path.name} is not valid JSON in UTF-8") from None
        log.warning("%s: cut short or damaged after %d frame(s), which are used", path, count)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is not as offline_processor writes it: {error!r}") from None


def wraps_between(wrapped: float, near: float) -> float:
    """What to add to a time that has wrapped, to bring it nearest to another."""
    return round((near - wrapped) / WRAP_SECONDS) * WRAP_SECONDS


def _items(path: Path, prefix: str) -> Iterator[Any]:
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        yield from ijson.items(file, prefix, use_float=True)


def _joint_names(path: Path) -> list[str]:
    """They come after the frames, so a file cut short has none; 32 joints then tell the order."""
    with path.open("rb") as file:
        ends = file.read(_TAIL)
        file.seek(max(0, path.stat().st_size - _TAIL))
        _, found, rest = (ends + file.read()).partition(b'"joint_names"')
    if found and b"]" in rest:
        return list(next(ijson.items(rest[rest.index(b"[") : rest.index(b"]") + 1], "")))
    return AZURE.sdk_names
