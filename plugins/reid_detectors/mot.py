"""Boxes from the user's own detector, as rows of `frame,id,left,top,width,height[,score,…]`."""

import itertools
from pathlib import Path

import numpy as np

from reid_plugins import (
    ConfigError,
    Detections,
    Detector,
    Frame,
    InputError,
    batched,
    iter_rows,
    to_numbers,
)

_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")


class MotBoxes(Detector):
    def __init__(self, argument: str = "") -> None:
        if not argument:
            raise ConfigError("name the file of boxes: --detector mot:FILE")
        try:
            table = _read(Path(argument))
        except InputError as error:
            raise ConfigError(f"{argument}: {error}") from None
        self._frames, scores = table[:, 0], table[:, 6]
        self._boxes = np.hstack([table[:, 2:4], table[:, 2:4] + table[:, 4:6]])
        # Scores on another scale than 0 to 1 say nothing that can be used.
        self._scores = scores if ((scores > 0) & (scores <= 1)).all() else np.ones(len(table))

    def detect(self, frame: Frame) -> Detections:
        own = slice(*np.searchsorted(self._frames, (frame.number, frame.number + 1)))
        return Detections(self._boxes[own], self._scores[own])


def _numbers(rows: list[tuple[int, list[str]]]) -> np.ndarray:
    """With each row's line number as a last column."""
    lines = [line for line, _ in rows]
    if short := [line for line, cells in rows if len(cells) < 6]:
        raise InputError(f"line {short[0]}: expected {','.join(_COLUMNS[:6])}")
    columns = zip(_COLUMNS, zip(*([*cells, "1"] for _, cells in rows), strict=False), strict=False)
    return np.column_stack([*(to_numbers(name, cells, lines) for name, cells in columns), lines])


def _read(path: Path) -> np.ndarray:
    rows = itertools.dropwhile(lambda row: row[1][0].strip()[:1].isalpha(), iter_rows(path))
    if not (parts := list(map(_numbers, batched(rows, 10_000)))):
        raise InputError("it holds no box")
    table = np.vstack(parts)
    if 0 < np.nan_to_num(table[:, 4:6]).max() <= 1:
        raise InputError("the boxes are fractions of the picture: give pixels")
    is_wrong = ~np.isfinite(table).all(axis=1) | (table[:, 0] < 1)
    is_wrong |= (abs(table[:, 2:6]) > 1e6).any(axis=1) | (table[:, 4:6] < 0.01).any(axis=1)
    if is_wrong.any():
        line = int(table[is_wrong.argmax(), -1])
        raise InputError(f"line {line}: expected numbers, frames from 1, sizes above 0")
    # In files of true boxes, a score of 0 marks one to ignore.
    table = table[table[:, 6] != 0]
    return np.asarray(table[np.argsort(table[:, 0], kind="stable")])
