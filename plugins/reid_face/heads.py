"""Where in a person crop to look for a face."""

import numpy as np

from reid_plugins import Floats, Image, Landmarks

_ON_THE_HEAD = ("nose", "eye_left", "eye_right", "ear_left", "ear_right", "head")


def head_in(crop: Image, landmarks: Landmarks | None) -> tuple[Floats, float] | None:
    """The head's centre, and about how wide its face is. None if the joints show no head."""
    rows, columns = crop.shape[:2]
    if not landmarks:
        width = max(0.12 * rows, 0.5 * columns if rows < 1.6 * columns else 0)
        return np.array([columns / 2, min(rows / 2, 0.9 * width)]), width
    head, shoulders = (
        np.array([landmarks[name] for name in names if name in landmarks]).reshape(-1, 2)
        for names in (_ON_THE_HEAD, ("shoulder_left", "shoulder_right"))
    )
    if not len(head):
        return None
    centre = head.mean(axis=0)
    neck = np.linalg.norm(shoulders.mean(axis=0) - centre) if len(shoulders) else 0.4 * rows
    return centre, float(max(0.9 * neck, np.ptp(head[:, 0]), 0.08 * rows))
