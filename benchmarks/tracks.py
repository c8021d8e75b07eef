"""Tracks against the true boxes, by py-motmetrics."""

import motmetrics
import numpy as np
from scipy.optimize import linear_sum_assignment

from reid_plugins import overlaps


def true_boxes(folder) -> np.ndarray:
    rows = np.loadtxt(folder / "gt.txt", delimiter=",")
    return rows[rows[:, 6] != 0, :6]


def corners(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])


def without_distractors(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """MOT16's rule: a box on a rider, static person, dummy or reflection does not count."""
    kept = []
    for frame in np.unique(found[:, 0]):
        ours, theirs = found[found[:, 0] == frame], truth[truth[:, 0] == frame]
        shared = overlaps(corners(ours), corners(theirs))[0]
        rows, columns = linear_sum_assignment(shared * (shared >= 0.5), maximize=True)
        is_left_out = (shared[rows, columns] >= 0.5) & np.isin(theirs[columns, 7], (2, 7, 8, 12))
        kept.append(np.delete(ours, rows[is_left_out], axis=0))
    return np.vstack(kept)


def scored(truth: np.ndarray, found: np.ndarray, frames=range(1, 796)) -> dict[str, float]:
    """Rows are frame, id, left, top, width, height."""
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for frame in frames:
        pair = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        shared = overlaps(*map(corners, pair))[0]
        accumulator.update(pair[0][:, 1], pair[1][:, 1], np.where(shared < 0.5, np.nan, 1 - shared))
    names = ["mota", "idf1", "num_switches", "num_false_positives", "num_misses"]
    return motmetrics.metrics.create().compute(accumulator, metrics=names).iloc[0].to_dict()
