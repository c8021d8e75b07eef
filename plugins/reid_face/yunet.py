"""YuNet (Wu, Peng and Yu, 2023) on many pictures at once, which OpenCV's own wrapper cannot do."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from reid_plugins import ConfigError, Floats, Image, batched, open_network

# The file declares its input as 1 × 3 × 640 × 640, though its layers take any batch and size.
_DECLARED = bytes.fromhex("0a020801 0a020803 0a03088005 0a03088005")
_FREED = bytes.fromhex("0a021200 0a020803 0a03120168 0a03120177")
_STRIDES, _HEADS = (8, 16, 32), ("cls", "obj", "bbox", "kps")
_OUTPUTS = [f"{head}_{stride}" for head in _HEADS for stride in _STRIDES]
_SURE, _OVERLAP, _BATCH = 0.6, 0.3, 16


class YuNet:
    def __init__(self, path: Path) -> None:
        self._session, _ = open_network(path, edit=lambda data: data.replace(_DECLARED, _FREED))
        if not set(_OUTPUTS) <= {each.name for each in self._session.get_outputs()}:
            raise ConfigError(f"{path}: not a YuNet model")

    def __call__(self, pictures: Sequence[Image]) -> list[Floats]:
        """For each, a row a face: left, top, width, height, five landmarks, and the score."""
        by_size, found = defaultdict(list), dict[int, Floats]()
        for index, picture in enumerate(pictures):
            by_size[tuple(-(-side // 32) * 32 for side in picture.shape[:2])].append(index)
        for size, alike in by_size.items():
            for own in batched(alike, _BATCH):
                found.update(zip(own, self._faces([pictures[i] for i in own], *size), strict=True))
        return [found[index] for index in range(len(pictures))]

    def _faces(self, pictures: Sequence[Image], rows: int, columns: int) -> list[Floats]:
        feed = np.zeros((len(pictures), 3, rows, columns), np.float32)
        for planes, picture in zip(feed, pictures, strict=True):
            planes[:, : picture.shape[0], : picture.shape[1]] = picture.transpose(2, 0, 1)[::-1]
        outputs = self._session.run(_OUTPUTS, {"input": feed})
        is_face, is_object, boxes, marks = (
            np.hstack(
                [each.reshape(len(feed), -1, each.shape[-1]) for each in outputs[at : at + 3]]
            )
            for at in range(0, len(outputs), 3)
        )
        scores, cells = np.sqrt(is_face * is_object), _cells(rows, columns)
        faces = [np.empty((0, 15), np.float32)] * len(feed)
        for index in np.flatnonzero(scores.max(axis=(1, 2)) >= _SURE):
            sure = scores[index, :, 0] >= _SURE
            box, corner, stride = boxes[index, sure], cells[sure, :2], cells[sure, 2:]
            size = np.exp(box[:, 2:]) * stride
            places = np.hstack([(corner + box[:, :2]) * stride - size / 2, size])
            points = (np.tile(corner, 5) + marks[index, sure]) * stride
            best = cv2.dnn.NMSBoxes(
                places.astype(int).tolist(), scores[index, sure, 0], 0, _OVERLAP
            )
            faces[index] = np.hstack([places, points, scores[index, sure]])[best]
        return faces


@functools.cache
def _cells(rows: int, columns: int) -> Floats:
    """The column, row and stride of each place that the network answers for."""
    cells = [
        (x, y, step) for step in _STRIDES for y, x in np.ndindex(rows // step, columns // step)
    ]
    return np.array(cells, np.float32)
