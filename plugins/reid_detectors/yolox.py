"""YOLOX of any size, as its makers export it to ONNX."""

from pathlib import Path

import cv2
import numpy as np

from reid_plugins import ConfigError, Detections, Detector, Frame, open_network

from . import YOLOX

_STRIDES, _PADDING = (8, 16, 32), 114
_FAINTEST, _SAME_PERSON = 0.1, 0.55


class Yolox(Detector):
    interval = 0.24
    thread_safe = True

    def __init__(self, argument: str = "") -> None:
        if not (path := Path(argument) if argument else YOLOX.path()):
            raise ConfigError("YOLOX is not here: run `reid models pull yolox`")
        self._session = open_network(path)[0]
        [self._input, *_], [output, *_] = self._session.get_inputs(), self._session.get_outputs()
        self._size = [side if isinstance(side, int) else 640 for side in self._input.shape[2:]]
        cells = [
            (column, row, stride)
            for stride in (_STRIDES if len(self._size) == 2 else ())
            for row in range(self._size[0] // stride)
            for column in range(self._size[1] // stride)
        ]
        if len(output.shape) != 3 or (
            isinstance(output.shape[1], int) and output.shape[1] != len(cells)
        ):
            raise ConfigError(f"{path}: not a YOLOX model: it gives {output.shape}")
        self._cells = np.array(cells, np.float32)

    def detect(self, frame: Frame) -> Detections:
        assert frame.colour
        picture = frame.colour()
        scale = min(np.divide(self._size, picture.shape[:2]))
        rows, columns = (max(1, int(side * scale)) for side in picture.shape[:2])
        while picture.shape[0] > 2 * rows:
            picture = np.asarray(
                cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8
            )
        feed = np.full((1, 3, *self._size), _PADDING, np.float32)
        feed[0, :, :rows, :columns] = cv2.split(cv2.resize(picture, (columns, rows)))[::-1]
        [raw] = self._session.run(None, {self._input.name: feed})[0]
        scores = raw[:, 4] * raw[:, 5]
        likely = scores > _FAINTEST
        raw, cells, scores = raw[likely], self._cells[likely], scores[likely]
        sizes = np.exp(raw[:, 2:4]) * cells[:, 2:] / scale
        corners = (raw[:, :2] + cells[:, :2]) * cells[:, 2:] / scale - sizes / 2
        chosen = cv2.dnn.NMSBoxes(
            np.hstack([corners, sizes]).tolist(), scores.tolist(), 0, _SAME_PERSON
        )
        kept = np.array(chosen, int).ravel()
        return Detections(np.hstack([corners, corners + sizes])[kept], scores[kept])
