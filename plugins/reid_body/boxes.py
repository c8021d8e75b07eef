"""The detector network, at one working size."""

import cv2
import numpy as np

from reid_plugins import Detections, Floats, Image, open_network, resized

from .network import PADDING, WEIGHTS

_STRIDE, _SAME_PERSON = 32, 0.6


class BoxNetwork:
    def __init__(self) -> None:
        self._session = open_network(WEIGHTS / "detector.onnx")[0]

    def __call__(self, picture: Image, side: int, faintest: float) -> Detections:
        """The best first. The picture is seen with its longer side at `side` pixels."""
        corner = np.array(picture.shape[1::-1])
        size = (corner * side / corner.max()).round().astype(int).clip(1)
        columns, rows = size.tolist()
        padded = [-(-length // _STRIDE) * _STRIDE for length in (rows, columns)]
        feed = np.full((1, 3, *padded), PADDING, np.float32)
        feed[0, :, :rows, :columns] = cv2.split(resized(picture, columns, rows))
        [boxes], [scores] = self._session.run(None, {"pictures": feed})
        boxes, scores = boxes[scores > faintest], scores[scores > faintest]
        return suppressed((boxes * np.tile(corner / size, 2)).clip(0, np.tile(corner, 2)), scores)


def suppressed(boxes: Floats, scores: Floats) -> Detections:
    """Non-maximum suppression."""
    places = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = np.array(cv2.dnn.NMSBoxes(places.tolist(), scores.tolist(), 0, _SAME_PERSON), int)
    kept = kept[places[kept, 2:].min(axis=1) >= 2]
    return Detections(boxes[kept], scores[kept])
