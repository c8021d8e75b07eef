"""Turns the detector to 8-bit integers, which doubles its speed on processors with VNNI."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from reid_clothing.training.compact import compacted
from reid_clothing.training.openvino import PICTURES
from reid_plugins import Floats, read_image

from ..packing.coco import PHOTOS

_EVERY, _SIZE = 30, (384, 288)


class _Photos(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, raw: Path) -> None:
        self._feeds: Iterator[dict[str, Floats]] = (
            {PICTURES: np.asarray(cv2.dnn.blobFromImage(read_image(path), size=_SIZE), np.float32)}
            for path in sorted(raw.glob(PHOTOS))[::_EVERY]
        )

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantised(raw: Path, model: onnx.ModelProto) -> bytes:
    """`model` may be compacted already."""
    graph = model.graph
    stored = {each.name: each for each in graph.initializer}
    for cast in [node for node in graph.node if node.op_type == "Cast" and node.input[0] in stored]:
        kernel = numpy_helper.to_array(half := stored[cast.input[0]]).astype(np.float32)
        half.CopyFrom(numpy_helper.from_array(kernel, cast.output[0]))
        graph.node.remove(cast)
    shapes = {each.name: each.dims for each in graph.initializer}
    for number, node in enumerate(graph.node):
        node.name = str(number)
    # The last layers give sizes and scores together, which no one scale suits.
    last = [n.name for n in graph.node if n.op_type == "Conv" and shapes[n.input[1]][0] == 5]
    decoding = [n.name for n in graph.node if n.op_type == "Add" and int(n.name) > int(last[0])]
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            path := Path(folder, "detector.onnx"),
            _Photos(raw),
            op_types_to_quantize=["Conv", "Add", "Clip", "Relu", "Resize"],
            nodes_to_exclude=last + decoding,
            per_channel=True,
            # Weights of seven bits cannot overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return compacted(onnx.load(path))
