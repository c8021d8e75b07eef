"""The body network: the mask and joints of the person in a box, and whether it is a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reid_plugins import Floats, Image, Landmarks, Mask, batched, open_network, resized

WEIGHTS = Path(__file__).with_name("weights")
PADDING = 114
ROWS, COLUMNS = 128, 96
_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("nose", *(f"{name}_{side}" for name in _PAIRED for side in ("left", "right")))
"""In COCO's order."""
# The network learned from windows this much taller than the box.
_AIR, _BATCH = 1.12, 4


@dataclass(frozen=True)
class Window:
    """The network's view of a box: centred on it, in true proportions."""

    pixels: Image
    zoom: Floats
    shift: Floats
    """A point of the picture lies at point × zoom + shift in the window."""

    @classmethod
    def on(cls, picture: Image, box: Floats | None = None) -> "Window":
        """`box` is left, top, right, bottom; by default the whole picture."""
        corner = np.array(picture.shape[1::-1])
        low, high = (0 * corner, corner) if box is None else (box[:2], box[2:])
        width, height = (high - low).tolist()
        scale = ROWS / (_AIR * max(height, width * ROWS / COLUMNS, 1))
        centre, reach = (low + high) / 2, np.array([COLUMNS, ROWS]) / 2 / scale
        start = np.floor(centre - reach).astype(int).clip(0, corner - 1)
        end = np.ceil(centre + reach).astype(int).clip(start + 1, corner)
        size = ((end - start) * scale).round().astype(int).clip(1)
        part = resized(picture[start[1] : end[1], start[0] : end[0]], *size.tolist())
        place = ((start - centre + reach) * scale).round()
        move = np.hstack([np.eye(2), place[:, None]])
        pixels = cv2.warpAffine(
            part, move, (COLUMNS, ROWS), flags=cv2.INTER_NEAREST, borderValue=(PADDING,) * 3
        )
        zoom = size / (end - start)
        return cls(np.asarray(pixels, np.uint8), zoom, place - start * zoom)


@dataclass(frozen=True)
class Pose:
    window: Window
    outline: Floats
    """The chance that each pixel of the window is on the person."""
    joints: Floats
    """17 × (column, row, the chance that it is in view), in the window."""
    person: float
    """The log-odds that the box holds a person, and not furniture or scenery."""

    def landmarks(self) -> Landmarks:
        """The joints that are in view, in the picture's pixels."""
        places = ((self.joints[:, :2] - self.window.shift) / self.window.zoom).tolist()
        in_view = zip(JOINTS, places, self.joints[:, 2] > 0.5, strict=True)
        return {name: (x, y) for name, (x, y), is_seen in in_view if is_seen}

    def mask(self, rows: int, columns: int) -> Mask:
        """In a picture of this size."""
        zoom, shift = self.window.zoom, self.window.shift
        matrix = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(self.outline, matrix, (columns, rows), flags=flags) > 0.5)


class BodyNetwork:
    def __init__(self) -> None:
        self._session = open_network(WEIGHTS / "body.onnx")[0]

    def __call__(self, windows: Sequence[Window]) -> list[Pose]:
        poses: list[Pose] = []
        for batch in batched(windows, _BATCH):
            feed = np.array([each.pixels.transpose(2, 0, 1) for each in batch], np.float32)
            masks, joints, person = self._session.run(None, {"pictures": feed})
            poses += map(Pose, batch, masks[:, 0], joints, person.tolist())
        return poses
