"""Boxes from the user's own detector, as rows of `frame,id,left,top,width,height[,score,…]`."""

import itertools
import logging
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

log = logging.getLogger(__name__)
_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")


class MotBoxes(Detector):
    def __init__(self, argument: str = "") -> None:
        if not argument:
            raise ConfigError("name the file of boxes: --detector mot:FILE")
        try:
            table = _read(Path(argument))
        except InputError as error:
            raise ConfigError(f"{argument}: {error}") from None
        self._path, self._frames, scores = argument, table[:, 0], table[:, 6]
        self._boxes = np.hstack([table[:, 2:4], table[:, 2:4] + table[:, 4:6]])
        # Scores on another scale than 0 to 1 say nothing that can be used.
        self._scores = scores if ((scores > 0) & (scores <= 1)).all() else np.ones(len(table))

    def detect(self, frame: Frame) -> Detections:
        own = slice(*np.searchsorted(self._frames, (frame.number, frame.number + 1)))
        return Detections(self._boxes[own] * ((frame.pixel_aspect, 1) * 2), self._scores[own])

    def finish(self, frames: int) -> None:
        first, last = self._frames[[0, -1]]
        ranges = f"{self._path} has boxes for frames {first:.0f} to {last:.0f}"
        ranges += f", and the video has frames 1 to {frames}"
        if first > frames:
            raise InputError(f"no box fits a frame: {ranges}")
        if last > frames:
            log.warning("%s", ranges)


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
    # The id is not used, and a score may be left empty.
    table[:, 1], table[:, 6] = 0, np.nan_to_num(table[:, 6], nan=1, posinf=1, neginf=1)
    is_wrong = ~(abs(table[:, :6]) <= (1e9, 0, 1e6, 1e6, 1e6, 1e6))
    is_wrong[:, 0] |= np.floor(table[:, 0]).clip(0) != table[:, 0]
    for row, column in np.argwhere(is_wrong)[:1]:
        raise InputError(f"line {table[row, -1]:.0f}: {_COLUMNS[column]} is missing or impossible")
    if table[:, 0].min() == 0:
        log.warning("%s: its frames are taken to count from 0", path)
        table[:, 0] += 1
    if (is_empty := (table[:, 4:6] < 0.01).any(axis=1)).any():
        line = table[is_empty.argmax(), -1]
        log.warning("%s: %d box(es) of no size left out, as in line %d", path, is_empty.sum(), line)
    # In files of true boxes, a score of 0 marks one to ignore.
    if not len(table := table[~is_empty & (table[:, 6] != 0)]):
        raise InputError("every box is of no size, or has a score of 0")
    return np.asarray(table[np.argsort(table[:, 0], kind="stable")])
