"""A tracker's own joints, from arrays in memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from reid_plugins import InputError, Skeleton

from .families import family_of, joint_named
from .tables.column_map import METRES
from .tables.long import states_of


def skeleton(
    positions: ArrayLike,
    joints: Sequence[str],
    *,
    times: ArrayLike | None = None,
    fps: float = 30,
    confidence: ArrayLike | None = None,
    sensor: str | None = None,
    unit: str = "m",
) -> Skeleton:
    """Convert frames × joints × 3, in an SDK's own axes and with its names for the joints.

    The names tell the family, unless `sensor` does. `confidence` is on the SDK's scale.
    """
    given = np.array(positions, float, ndmin=3)
    if given.shape[1:] != (len(joints), 3) or unit not in METRES:
        raise InputError(f"expected frames × {len(joints)} joints × 3, in {' or '.join(METRES)}")
    if confidence is not None and np.shape(confidence) != given.shape[:2]:
        raise InputError("the confidence of a skeleton must be frames × joints")
    keys = [joint_named(name) or name for name in joints]
    family = family_of(keys, sensor)
    # One spare row takes the joints that the chosen family does not have.
    rows = [family.rows.get(key, -1) for key in keys]
    grid = np.zeros((len(given), len(family.joints) + 1, 4))
    is_known = np.isfinite(given).all(axis=2, keepdims=True)
    grid[:, rows, :3] = np.where(is_known, given, 0) * METRES[unit]
    grid[:, rows, 3] = 2 if confidence is None else states_of(np.array(confidence, float), family)
    bodies = [family.body("1", each[:-1, :3], each[:-1, 3]) for each in grid]
    return Skeleton(
        family.name,
        family.joints,
        np.array([body.positions for body in bodies]),
        np.arange(len(given)) / fps if times is None else np.asarray(times, float),
        np.array([body.confidence for body in bodies]),
    )
