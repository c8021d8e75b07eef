"""MediaPipe's `pose_landmark_full`, which model-labels the masks and joints that a set lacks."""

from pathlib import Path

import cv2
import numpy as np

from reid_clothing.training.figures import CANVAS, GREY, PERSON_HEIGHT
from reid_plugins import ConfigError, Floats, Image, Mask, import_extra

_SIDE = 256
_COCO_JOINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
_LANDMARKS = 39, 5
_ZOOM = _SIDE / (1.3 * PERSON_HEIGHT)
_SHIFT = _SIDE / 2 - _ZOOM * np.array([CANVAS[1] / 2, CANVAS[0] / 2 + 3])
_WARP = np.c_[_ZOOM * np.eye(2), _SHIFT]


class PoseTeacher:
    def __init__(self, path: Path) -> None:
        litert = import_extra("ai_edge_litert.interpreter", "recipes")
        try:
            self._network = litert.Interpreter(str(path), num_threads=1)
        except ValueError as error:
            raise ConfigError(f"{path}: not a usable TensorFlow Lite model: {error}") from None
        self._network.allocate_tensors()
        # The outputs have no telling names, but each has its own size.
        outputs = self._network.get_output_details()
        self._by_size = {int(np.prod(each["shape"])): each["index"] for each in outputs}

    def __call__(self, canvas: Image) -> tuple[Mask | None, Floats]:
        """The mask, and 17 × (x, y, is known) joints; None and zeros where it is unsure."""
        view = cv2.warpAffine(canvas, _WARP, (_SIDE, _SIDE), borderValue=(GREY,) * 3)
        feed = self._network.get_input_details()[0]["index"]
        self._network.set_tensor(feed, view[None] / np.float32(255))
        self._network.invoke()
        if self._output(1).item() < 0.9:
            return None, np.zeros((17, 3), np.float32)
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        logits = self._output(_SIDE, _SIDE)
        logits = cv2.warpAffine(logits, _WARP, CANVAS[::-1], flags=flags, borderValue=(-9,))
        points = (self._output(*_LANDMARKS)[_COCO_JOINTS, :2] - _SHIFT) / _ZOOM
        return logits > 0, np.c_[points, np.ones(17)]

    def _output(self, *shape: int) -> np.ndarray:
        return np.reshape(self._network.get_tensor(self._by_size[int(np.prod(shape))]), shape)
