"""Any tracker's joints as rows of `time,body,joint,x,y,z[,confidence]`."""

from pathlib import Path

import numpy as np

from reid_plugins import Body, Floats, InputError, ReadOptions, read_columns, to_numbers

from ..families import OPENNI, Family, family_of, key_of

COLUMNS = ("time", "body", "joint", "x", "y", "z")
Moments = dict[float, list[Body]]
"""The bodies at each time, in order of time."""


def read_long(path: Path, options: ReadOptions) -> tuple[Family, Moments]:
    table, lines = read_columns(path, COLUMNS, ("confidence",))
    numbers = {
        n: to_numbers(n, cells, lines) for n, cells in table.items() if n not in COLUMNS[1:3]
    }
    if not (timed := np.isfinite(numbers["time"])).all():
        raise InputError(f"line {lines[timed.argmin()]}: the time is missing")
    names, joint_of = np.unique([cell.strip() for cell in table["joint"]], return_inverse=True)
    family = family_of(names.tolist(), options.sensor)
    known = family.rows
    rows = np.array([known.get(key_of(name), -1) for name in names])[joint_of]
    ids, body_of = np.unique([cell.strip() for cell in table["body"]], return_inverse=True)
    times, time_of = np.unique(numbers["time"], return_inverse=True)
    if len(times) > 4 and (step := np.median(np.diff(times))) >= 10:
        raise InputError(f"frames are {step:g} s apart: times must be in seconds")
    poses, pose_of = np.unique(time_of * len(ids) + body_of, return_inverse=True)
    if len(poses) > len(lines) / 3 + 1:
        raise InputError("few joints share a time: all joints of one frame must have the same")
    states = states_of(numbers.get("confidence", np.full(len(lines), np.nan)), family)
    values = np.column_stack([*(numbers[axis] for axis in "xyz"), states])
    # One spare row takes the joints that the chosen family does not have.
    grid = np.zeros((len(poses), len(known) + 1, 4))
    grid[pose_of, rows] = values
    clashes = ~np.isclose(grid[pose_of, rows], values, equal_nan=True).all(axis=1) & (rows >= 0)
    if clashes.any():
        raise InputError(
            f"line {lines[clashes.argmax()]}: this joint has another position at the same time; "
            "were the times rounded?"
        )
    moments: Moments = {float(time): [] for time in times}
    for pose, joints in zip(poses, grid[:, :-1], strict=True):
        body = family.body(str(ids[pose % len(ids)]), joints[:, :3], joints[:, 3])
        moments[float(times[pose // len(ids)])].append(body)
    return family, moments


def states_of(given: Floats, family: Family) -> Floats:
    """On the Kinect SDKs' scale of 0 to 2. OpenNI, and anything with fractions, counts to 1."""
    is_share = family is OPENNI or (np.nan_to_num(given) % 1).any()
    return np.nan_to_num(given * (2 if is_share else 1), nan=2)
