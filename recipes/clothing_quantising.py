"""Turns a clothing network to 8-bit integers, all but its stem and its head.

ONNX Runtime pools integers slowly, so its poolings are first rewritten, to the same effect.
"""

from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantFormat

from reid_clothing.training.network import SIZE
from reid_plugins import batched, read_image

from .packs import found
from .quantising import in_integers, prepare

_EVERY = 50
_OPERATORS = "Conv", "Relu", "Add", "Mul", "GlobalAveragePool", "Sigmoid"


def quantised(raw: Path, model: onnx.ModelProto) -> bytes:
    prepare(graph := model.graph)
    kinds = [node.op_type for node in graph.node]
    stem, head = kinds.index("MaxPool"), len(kinds) - 1 - kinds[::-1].index("Conv")
    _pool_before_scaling(graph, stem)
    _average_by_convolution(graph)
    left_out = [node.name for node in (*graph.node[: stem + 1], *graph.node[head:])]
    crops = map(read_image, found(raw, "market/*/bounding_box_train/*.jpg")[::_EVERY])
    batches = (cv2.dnn.blobFromImages(each, size=SIZE[::-1]) for each in batched(crops, 8))
    return in_integers(model, batches, _OPERATORS, left_out, QuantFormat.QOperator)


def _pool_before_scaling(graph: onnx.GraphProto, place: int) -> None:
    """A maximum commutes with the rising steps before it, and so stays among the floats."""
    norm, scale, _, relu, pool = graph.node[place - 4 : place + 1]
    stored = {each.name: each for each in graph.initializer}
    factors = numpy_helper.to_array(stored[scale.input[1]])
    graph.initializer.append(numpy_helper.from_array(np.sign(factors).ravel(), "signs"))
    stored[scale.input[1]].CopyFrom(numpy_helper.from_array(abs(factors), scale.input[1]))
    # The normalisation's own scale is one, and its shift zero.
    norm.input[1] = "signs"
    pool.input[0], scale.input[0] = norm.output[0], relu.output[0]
    pool.output[0], relu.output[0] = relu.output[0], pool.output[0]
    graph.node.insert(place - 3, pool)
    del graph.node[place + 1]


def _average_by_convolution(graph: onnx.GraphProto) -> None:
    shapes, width = {each.name: each.dims for each in graph.initializer}, 0
    for node in graph.node:
        if node.op_type == "Conv":
            width = shapes[node.input[1]][0]
        elif node.op_type == "AveragePool":
            kernel = np.full((width, 1, 2, 2), 0.25, np.float32)
            graph.initializer.append(numpy_helper.from_array(kernel, name := f"mean{node.name}"))
            inputs = [node.input[0], name]
            node.CopyFrom(
                helper.make_node(
                    "Conv", inputs, node.output, node.name, group=width, strides=[2, 2]
                )
            )
