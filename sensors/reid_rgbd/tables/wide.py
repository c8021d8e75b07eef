"""A lab's own export: a row for each frame, and three or four columns for each joint."""

import itertools
import logging
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from reid_plugins import (
    Floats,
    InputError,
    ReadOptions,
    batched,
    read_settings,
    to_numbers,
)

from ..families import FAMILIES, Family, family_of, key_of
from . import column_map
from .column_map import FEWEST_COLUMNS, METRES, SECONDS, ColumnMap, map_for, number_of
from .long import Moments, states_of

log = logging.getLogger(__name__)
Row = tuple[int, list[str]]
_USUAL_FPS, _ROWS_AT_ONCE, _MOST_BODIES = 30, 2000, 100
# From a body's highest joint to its lowest, in metres, within a factor of three.
_USUAL_SPAN = 1.0
_MAIN_JOINTS = ["head", *(j + s for j in ("elbow", "hip", "knee") for s in ("left", "right"))]


def read_wide(
    path: Path, head: list[Row], rest: Iterable[Row], options: ReadOptions
) -> tuple[Family, Moments]:
    header, first = _header(head)
    width = max(len(header), *(len(row) for _, row in first))
    columns, joints = _columns(path, header, width)
    family = family_of(list(joints), options.sensor or columns.sensor)
    joints = {name: own for name, own in joints.items() if key_of(name) in family.rows}
    clock = columns.frame if columns.time is None else columns.time
    labels = [None if c is None else number_of(c, header, width) for c in (clock, columns.body)]
    used = [column for own in joints.values() for column in own]
    numbers, (stamps, ids), lines = _cells(itertools.chain(first, rest), used, labels, path)
    positions, states = _poses(numbers, joints, family)
    del numbers
    positions *= METRES[columns.unit or _unit_of(positions, path)]
    if clock is None:
        counters = {id_: itertools.count() for id_ in ids}
        times = np.array([next(counters[id_]) for id_ in ids]) / _fps(columns, options.fps)
    else:
        times = _times(stamps, lines, columns, options.fps)
    moments, repeats = Moments(), 0
    for at in np.argsort(times, kind="stable").tolist():
        bodies, id_ = moments.setdefault(float(times[at]), []), ids[at] or "1"
        # Loggers that run faster than the sensor write some frames twice.
        if any(each.id == id_ for each in bodies):
            repeats += positions[at].any() and not np.array_equal(positions[at], positions[at - 1])
        elif positions[at].any() and len(bodies) < _MOST_BODIES:
            bodies.append(family.body(id_, positions[at], states[at]))
    if repeats >= 0.45 * len(lines):
        raise InputError("many rows share a time: were the times rounded, or the bodies not named?")
    return family, moments


def _poses(numbers: Floats, joints: dict[str, list[int]], family: Family) -> tuple[Floats, Floats]:
    """Rows × the family's joints × 3, zero where not tracked; and the joints' states."""
    positions, at = np.zeros((len(numbers), len(family.joints), 3)), 0
    rated = np.full(positions.shape[:2], np.nan)
    for name, own in joints.items():
        row, values = family.rows[name], numbers[:, at : (at := at + len(own))]
        is_known = np.isfinite(values[:, :3]).all(axis=1)
        positions[is_known, row] = values[is_known, :3]
        rated[:, row] = values[:, 3] if len(own) > 3 else np.nan
    if not positions.any():
        raise InputError("no row holds a tracked body")
    return positions, states_of(rated, family)


def _header(head: list[Row]) -> tuple[list[str], list[Row]]:
    """The columns' names, joined from one or more rows, and the rows of data after them."""

    def is_data(row: list[str]) -> bool:
        return sum(bool(re.fullmatch(r"\s*[-+−]?[\d.,]+(e.\d+)?\s*", c, re.I)) for c in row) > 5

    def is_wide(row: list[str]) -> bool:
        return sum(bool(cell.strip()) for cell in row) > 5

    named = [n for n, (_, row) in enumerate(head) if is_wide(row) and not is_data(row)]
    start = next((n for n, (_, row) in enumerate(head) if is_data(row)), len(head))
    named = [n for n in named if n < start and head[n][1][0][:1] not in tuple("0123456789")]
    if not (data := head[named[-1] + 1 if named else start :]):
        raise InputError("there is a header, but no rows")
    cells = itertools.zip_longest(*(head[n][1] for n in named), fillvalue="")
    return [" ".join(each).strip() for each in cells], data


def _columns(path: Path, header: list[str], width: int) -> tuple[ColumnMap, dict[str, list[int]]]:
    """The map, and from 0 the columns of each joint."""
    columns = guess = column_map.guessed(header)
    if file := map_for(path):
        columns = read_settings(file, ColumnMap).over(guess)
    joints = {}
    for name, own in columns.joints.items():
        places = [number_of(c, header, width) for c in (own if isinstance(own, list) else [own])]
        if len(places) == 1:
            places = [number_of(places[0] + n, header, width) for n in (1, 2, 3)]
        if len(places) not in (3, 4):
            raise InputError(f"{file}: {name} takes the column of x, or those of x, y and z")
        joints[key_of(name)] = places
    # Without the shoulders, nothing tells a pose or a view.
    if 3 * len(joints) < FEWEST_COLUMNS or not {"shoulderleft", "shoulderright"} <= set(joints):
        raise InputError(
            f"its columns name {len(joints)} joint(s), and it takes six with both shoulders. "
            + column_map.to_fill_in(guess, header, width)
        )
    unread = set(column_map.x_columns(header)) - {own[0] + 1 for own in joints.values()}
    if unread and (missing := [key for key in _MAIN_JOINTS if key not in joints]):
        log.warning(
            "%s: no column is known as %s; if one such as '%s' is, say so in %s",
            *(path, missing[0], header[min(unread) - 1], column_map.MAP_NAME),
        )
    if columns.sensor not in (None, *FAMILIES):
        raise InputError(f"{file}: the sensor must be one of {', '.join(FAMILIES)}")
    return columns, joints


def _cells(
    rows: Iterable[Row], numeric: Sequence[int], labels: Sequence[int | None], path: Path
) -> tuple[Floats, list[list[str]], list[int]]:
    """Rows × `numeric` columns; the text of each of `labels`; and the lines."""
    parts, texts, lines, short = [], [list[str]() for _ in labels], list[int](), None
    needed = 1 + max(*numeric, *(column or 0 for column in labels))
    for batch in batched(rows, _ROWS_AT_ONCE):
        whole = []
        for line, row in batch:
            if short:
                raise InputError(f"line {short} has too few fields")
            if len(row) >= needed:
                whole.append((line, row))
            # A row that ends before the first joint is a frame with nobody in it.
            elif len(row) > min(numeric):
                short = line
        at = [line for line, _ in whole]
        parts.append([to_numbers(f"column {c + 1}", [r[c] for _, r in whole], at) for c in numeric])
        lines += at
        for text, column in zip(texts, labels, strict=True):
            text += ["" if column is None else row[column].strip() for _, row in whole]
    if short:
        log.warning("%s: cut short; line %d is left out", path, short)
    return np.hstack(parts).T, texts, lines


def _unit_of(positions: Floats, path: Path) -> str:
    """The one in which the body has a person's size."""
    sample = positions[positions.any(axis=(1, 2))][:_ROWS_AT_ONCE]
    known = np.where(sample.any(axis=2, keepdims=True), sample, np.nan)
    spans = np.linalg.norm(np.fmax.reduce(known, axis=1) - np.fmin.reduce(known, axis=1), axis=1)
    span = np.median(spans[spans > 0]) if (spans > 0).any() else _USUAL_SPAN
    unit = min(METRES, key=lambda name: abs(np.log(span * METRES[name] / _USUAL_SPAN)))
    if unit != "m":
        words = {"cm": "centimetres", "mm": "millimetres"}
        log.warning("%s: positions are taken as %s, from the body's size", path, words[unit])
    return unit


def _fps(columns: ColumnMap, given: float | None) -> float:
    return given or columns.fps or _USUAL_FPS


def _times(stamps: list[str], lines: list[int], columns: ColumnMap, fps: float | None) -> Floats:
    """In seconds. A clock's unit is the one that gives the most usual frame rate."""
    if any(":" in each for each in stamps):
        return np.array([_clock_time(*each) for each in zip(stamps, lines, strict=True)])
    times = to_numbers("the time", stamps, lines)
    if not (is_timed := np.isfinite(times)).all():
        raise InputError(f"line {lines[is_timed.argmin()]}: the time is missing")
    if columns.time is None:
        return times / _fps(columns, fps)
    steps = np.diff(np.unique(times))
    step = np.median(steps) * _USUAL_FPS if len(steps) else 1
    usual = min(SECONDS, key=lambda name: abs(np.log(step * SECONDS[name])))
    return times * SECONDS[columns.time_unit or usual]


def _clock_time(text: str, line: int) -> float:
    """A date and time, or a time of day alone."""
    dated = text if "-" in text[:5] else f"1970-01-02T{text.zfill(len(text) + 2 - text.find(':'))}"
    try:
        return datetime.fromisoformat(dated).timestamp()
    except ValueError:
        raise InputError(f"line {line}: the time '{text[:40]}' is not as in ISO 8601") from None
