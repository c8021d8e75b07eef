"""Any tracker's joints as rows of `time,body,joint,x,y,z[,confidence]`."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reid_plugins import Body, Floats, Frame, InputError, ReadOptions, Sensor

from .families import OPENNI, Family, family_of, key_of
from .text import read_text

COLUMNS = ("time", "body", "joint", "x", "y", "z")
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800


class SkeletonCsv(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        family, moments = read_skeletons(Path(source), options)
        first = next(iter(moments))
        started = first if _YEAR_2000 < first < _YEAR_2100 else None
        floor = family.floor(options.floor)
        for time, bodies in moments.items():
            yield Frame(time=time, bodies=bodies, floor=floor, started=started)


def read_skeletons(path: Path, options: ReadOptions) -> tuple[Family, dict[float, list[Body]]]:
    """The bodies at each time, in order of time."""
    table, lines = _columns(read_text(path))
    numbers = {n: _numbers(n, cells, lines) for n, cells in table.items() if n not in COLUMNS[1:3]}
    if not (timed := np.isfinite(numbers["time"])).all():
        raise InputError(f"line {lines[timed.argmin()]}: the time is missing")
    names, joint_of = np.unique([cell.strip() for cell in table["joint"]], return_inverse=True)
    family = family_of(names.tolist(), options)
    known = family.rows
    rows = np.array([known.get(key_of(name), -1) for name in names])[joint_of]
    ids, body_of = np.unique([cell.strip() for cell in table["body"]], return_inverse=True)
    times, time_of = np.unique(numbers["time"], return_inverse=True)
    if len(times) > 4 and (step := np.median(np.diff(times))) >= 10:
        raise InputError(f"frames are {step:g} s apart: times must be in seconds")
    poses, pose_of = np.unique(time_of * len(ids) + body_of, return_inverse=True)
    if len(poses) > len(lines) / 3 + 1:
        raise InputError("few joints share a time: all joints of one frame must have the same")
    values = np.column_stack([*(numbers[axis] for axis in "xyz"), _states(numbers, family)])
    # One spare row takes the joints that the chosen family does not have.
    grid = np.zeros((len(poses), len(known) + 1, 4))
    grid[pose_of, rows] = values
    clashes = ~np.isclose(grid[pose_of, rows], values, equal_nan=True).all(axis=1) & (rows >= 0)
    if clashes.any():
        raise InputError(
            f"line {lines[clashes.argmax()]}: this joint has another position at the same time; "
            "were the times rounded?"
        )
    moments: dict[float, list[Body]] = {float(time): [] for time in times}
    for pose, joints in zip(poses, grid[:, :-1], strict=True):
        body = family.body(str(ids[pose % len(ids)]), joints[:, :3], joints[:, 3])
        moments[float(times[pose // len(ids)])].append(body)
    return family, moments


def _columns(text: str) -> tuple[dict[str, list[str]], list[int]]:
    """Each column's cells, and each row's line number."""
    start = text[:2000].lower()
    delimiter = max(",;\t", key=start.partition("joint")[0].count)
    delimiter = delimiter if delimiter in start[:80] else max(",;\t", key=start.count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    rows = [(line, row) for line, row in rows if not row[0].startswith(("#", "sep="))]
    header = [cell.strip().lower() for cell in rows[0][1]] if rows else []
    if missing := [name for name in COLUMNS if header.count(name) != 1]:
        raise InputError(f"the header must name {', '.join(COLUMNS)} once each: see '{missing[0]}'")
    if len(rows) < 2:
        raise InputError("there is a header, but no rows")
    wanted = {name: header.index(name) for name in (*COLUMNS, "confidence") if name in header}
    needed = max(wanted.values()) + 1
    for line, row in rows[1:]:
        if len(row) < needed or "".join(row[len(header) :]).strip():
            raise InputError(f"line {line} has {len(row)} fields, but the header {len(header)}")
    lines = [line for line, _ in rows[1:]]
    return {name: [row[at] for _, row in rows[1:]] for name, at in wanted.items()}, lines


def _numbers(name: str, cells: list[str], lines: list[int]) -> Floats:
    values = []
    for cell, line in zip(cells, lines, strict=True):
        try:
            values.append(float(cell.replace(",", ".").strip() or "nan"))
        except ValueError:
            raise InputError(f"line {line}: {name} is '{cell[:40]}', not a number") from None
    return np.array(values)


def _states(numbers: dict[str, Floats], family: Family) -> Floats:
    """On the Kinect SDKs' scale of 0 to 2. OpenNI, and anything with fractions, counts to 1."""
    if "confidence" not in numbers:
        return np.full(len(numbers["time"]), 2.0)
    given = numbers["confidence"]
    is_share = family is OPENNI or (np.nan_to_num(given) % 1).any()
    return np.nan_to_num(given * (2 if is_share else 1), nan=2)
