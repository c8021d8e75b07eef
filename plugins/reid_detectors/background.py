"""Detects people as moving blobs before a fixed camera, and splits groups by expected height."""

from collections import deque

import cv2
import numpy as np

from reid_plugins import Background, Detections, Detector, Floats, Frame, InputError, Mask

_SLIMNESS = 0.37
_SMALLEST_HEIGHT, _FEWEST_SAMPLES = 12, 12
_LEAST_FILL, _SURE_FILL = 0.22, 0.4


class Blobs(Detector):
    def __init__(self, argument: str = "") -> None:
        self._background = Background()
        self._samples: deque[tuple[float, float]] = deque(maxlen=1500)
        self._line: Floats | None = None
        self._unfitted = 0

    def detect(self, frame: Frame) -> Detections:
        assert frame.colour
        picture = frame.colour()
        moving = self._background.foreground(picture, frame.time, frame.is_resized)
        if self._background.camera_moves:
            raise InputError(
                "the camera moves, and the background model needs a fixed one",
                "run `reid models pull yolox`",
            )
        joined = cv2.morphologyEx(moving.view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 3), np.uint8))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
        found = []
        for label, (left, top, width, height, area) in enumerate(stats.tolist()):
            if label and height >= _SMALLEST_HEIGHT and area > 40:
                own = labels[top : top + height, left : left + width] == label
                is_cut = (
                    min(left, top, len(moving) - top - height, moving.shape[1] - left - width) < 1
                )
                for box in self._people_in(own, top, is_cut):
                    found.append(np.add(box, (left, top, left, top, 0)))
        rows = np.reshape(found, (-1, 5))
        return Detections(rows[:, :4] * len(picture) / len(moving), rows[:, 4], moving)

    def _people_in(self, blob: Mask, top: int, is_cut: bool) -> list[tuple[float, ...]]:
        height, width = blob.shape
        is_upright = 1.7 < height / width < 4.5 and blob.mean() > 0.35
        if is_upright and not is_cut:
            self._learn(top + height, height)
        usual = 0 if self._line is None else float(self._line @ (top + height, 1))
        # Until heights are known, and for someone far nearer than any before, a blob is a person.
        if usual < _SMALLEST_HEIGHT or height > 3 * usual:
            return [(0, 0, width, height, 0.8)] if is_upright else []
        if 0.8 * usual < height < 1.2 * usual and width < 0.6 * height:
            spare = (max(_SLIMNESS * height, 0.8 * width) - width) / 2
            return [(-spare, 0, width + spare, height, 0.9 if blob.mean() > 0.25 else 0.3)]
        return _split(blob, usual, float(self._line[0]) if self._line is not None else 0)

    def _learn(self, foot_row: float, height: float) -> None:
        """On level ground, a person's height in the picture is linear in the row of their feet."""
        self._samples.append((foot_row, height))
        self._unfitted += 1
        if self._unfitted < max(_FEWEST_SAMPLES, len(self._samples) // 10):
            return
        self._unfitted = 0
        rows, heights = np.array(self._samples).T
        # Halves of people are the usual outliers, so the search starts on the tall side.
        line, middle = np.array([0, np.quantile(heights, 0.6)]), np.median(rows)
        design = np.column_stack([rows - middle, np.ones(len(rows))])
        for reach in (0.5, 0.3, 0.2, 0.15, 0.12):
            weighted = design.T * np.exp(-((heights / (design @ line).clip(1) - 1) ** 2) / reach**2)
            line = np.linalg.solve(weighted @ design + np.diag([300, 1e-6]), weighted @ heights)
        self._line = np.array([line[0], line[1] - line[0] * middle])


def _split(blob: Mask, tallest: float, slope: float) -> list[tuple[float, ...]]:
    """Lays person-sized boxes over a blob, each where it covers most of what is left."""
    usual = max(_SMALLEST_HEIGHT, tallest - slope * max(0, len(blob) - tallest) / 2)
    height, width = round(usual), round(_SLIMNESS * usual)
    left_over = np.pad(blob, ((height // 2,) * 2, (width // 2,) * 2)).astype(np.float32)
    whole, boxes = left_over.copy(), list[tuple[float, ...]]()
    for _ in range(12):
        # The middle of a box counts double, which centres it on a body.
        fill = sum(
            cv2.blur(left_over + 0.15 * whole, (columns, height), borderType=cv2.BORDER_CONSTANT)
            for columns in (width, max(1, width // 2))
        ) / np.float32(2.3)
        best = np.argwhere(fill >= fill.max() - 0.01)
        row, column = best[abs(best - np.median(best, axis=0)).sum(axis=1).argmin()]
        top, left = row - height // 2, column - width // 2
        covered = left_over[max(0, top) : top + height, max(0, left - 1) : left + width + 1]
        if (share := covered.sum() / height / width) < _LEAST_FILL:
            break
        covered[:] = 0
        top, left = top - height // 2, left - width // 2
        boxes.append((left, top, left + width, top + height, 0.7 if share > _SURE_FILL else 0.3))
    return boxes
