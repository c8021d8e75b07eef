"""Tracks against the true boxes, by py-motmetrics."""

import motmetrics
import numpy as np

from reid_plugins import overlaps


def true_boxes(folder) -> np.ndarray:
    rows = np.loadtxt(folder / "gt.txt", delimiter=",")
    return rows[rows[:, 6] != 0, :6]


def scored(truth: np.ndarray, found: np.ndarray, frames=range(1, 796)) -> dict[str, float]:
    """Rows are frame, id, left, top, width, height."""
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for frame in frames:
        pair = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        shared = overlaps(*(np.hstack([r[:, 2:4], r[:, 2:4] + r[:, 4:6]]) for r in pair))[0]
        accumulator.update(pair[0][:, 1], pair[1][:, 1], np.where(shared < 0.5, np.nan, 1 - shared))
    names = ["mota", "idf1", "num_switches", "num_false_positives", "num_misses"]
    return motmetrics.metrics.create().compute(accumulator, metrics=names).iloc[0].to_dict()
