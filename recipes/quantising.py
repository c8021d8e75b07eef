"""Static quantisation to 8-bit integers, which is about twice as fast on processors with VNNI."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from reid_clothing.training.compact import compacted
from reid_clothing.training.openvino import PICTURES
from reid_plugins import Floats


class _Feeds(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self._batches, None)
        return None if batch is None else {PICTURES: np.asarray(batch, np.float32)}


def prepare(graph: onnx.GraphProto) -> None:
    """Restores kernels stored in half precision, and names each node by its place."""
    stored = {each.name: each for each in graph.initializer}
    for cast in [node for node in graph.node if node.op_type == "Cast" and node.input[0] in stored]:
        kernel = numpy_helper.to_array(half := stored[cast.input[0]]).astype(np.float32)
        half.CopyFrom(numpy_helper.from_array(kernel, cast.output[0]))
        graph.node.remove(cast)
    for number, node in enumerate(graph.node):
        node.name = str(number)


def in_integers(
    model: onnx.ModelProto,
    batches: Iterable[np.ndarray],
    operators: Sequence[str],
    left_out: Sequence[str],
    form: quantization.QuantFormat = quantization.QuantFormat.QDQ,
) -> bytes:
    """The model's file. `batches` of pictures set the ranges, and `left_out` names nodes."""
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            path := Path(folder, "integers.onnx"),
            _Feeds(batches),
            form,
            op_types_to_quantize=operators,
            nodes_to_exclude=left_out,
            per_channel=True,
            # Weights of seven bits cannot overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return compacted(onnx.load(path))
