"""Remembers where people were, to ask again about those who have not moved."""

import cv2
import numpy as np

from reid_plugins import Floats, Image, overlaps, unit_rows

_SAME_PLACE, _UNCHANGED = 0.4, 0.8


class StillPeople:
    """The detector network can miss someone who sits bent over a desk for as long as they do."""

    def __init__(self) -> None:
        self._boxes: Floats = np.empty((0, 4))
        self._patches: Floats = _patches(np.zeros((1, 1, 3), np.uint8), self._boxes)

    def missing(self, picture: Image, sure: Floats) -> Floats:
        """Earlier boxes that none of the `sure` ones replaces, and whose pixels are unchanged."""
        is_left = overlaps(self._boxes, sure)[0].max(axis=1, initial=0) < _SAME_PLACE
        boxes, patches = self._boxes[is_left], self._patches[is_left]
        is_unchanged = (patches * _patches(picture, boxes)).sum(axis=1) >= _UNCHANGED
        self._boxes = np.vstack([sure, boxes[is_unchanged]])
        self._patches = np.vstack([_patches(picture, sure), patches[is_unchanged]])
        return np.asarray(boxes[is_unchanged])

    def forget(self, boxes: Floats) -> None:
        is_kept = overlaps(self._boxes, boxes)[0].max(axis=1, initial=0) < 0.99
        self._boxes, self._patches = self._boxes[is_kept], self._patches[is_kept]


def _patches(picture: Image, boxes: Floats) -> Floats:
    """Coarse pictures of the boxes, whose products are correlations."""
    rows = np.zeros((len(boxes), 24 * 16))
    for row, (left, top, right, bottom) in zip(rows, boxes.astype(int), strict=True):
        if (part := picture[top:bottom, left:right]).size:
            small = cv2.resize(cv2.resize(part, (32, 48)), (16, 24)).mean(axis=2)
            row[:] = (small - small.mean()).ravel()
    return unit_rows(rows)
