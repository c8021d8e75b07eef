"""Makes an exported network half as large on disk, and quick in ONNX Runtime."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_FEWEST_NUMBERS = 256


def compacted(model: onnx.ModelProto) -> bytes:
    """The model's file. It still computes in single precision."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    _use_leaky_relu(copy.graph)
    _store_kernels_in_half_precision(copy.graph)
    _shorten_names(copy.graph)
    return bytes(copy.SerializeToString())


def _use_leaky_relu(graph: onnx.GraphProto) -> None:
    """A PReLU with one slope is a leaky ReLU, which ONNX Runtime fuses into the convolution."""
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "PRelu" and stored[node.input[1]].size == 1:
            node.op_type = "LeakyRelu"
            node.attribute.append(helper.make_attribute("alpha", stored[node.input.pop()].item()))


def _store_kernels_in_half_precision(graph: onnx.GraphProto) -> None:
    """ONNX Runtime folds the casts back when it loads the file."""
    used = {name for node in graph.node for name in node.input}
    tensors, casts = [], []
    for tensor in (each for each in graph.initializer if each.name in used):
        values = numpy_helper.to_array(tensor)
        is_kernel = values.dtype == np.float32 and values.ndim > 1
        if is_kernel and values.size >= _FEWEST_NUMBERS and abs(values).max() < 6e4:
            half = f"{tensor.name}/half"
            casts.append(helper.make_node("Cast", [half], [tensor.name], to=TensorProto.FLOAT))
            tensors.append(numpy_helper.from_array(values.astype(np.float16), half))
        else:
            tensors.append(numpy_helper.from_array(values, tensor.name))
    nodes = [*casts, *graph.node]
    del graph.initializer[:], graph.node[:]
    graph.initializer.extend(tensors)
    graph.node.extend(nodes)


def _shorten_names(graph: onnx.GraphProto) -> None:
    """An exporter's names and notes take a tenth of the file, and may hold its machine's paths."""
    names: dict[str, str] = {
        "": "",
        **{each.name: each.name for each in (*graph.input, *graph.output)},
    }

    def short(name: str) -> str:
        return names.setdefault(name, str(len(names)))

    for tensor in graph.initializer:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.input[:], node.output[:] = list(map(short, node.input)), list(map(short, node.output))
        node.name = node.doc_string = ""
        del node.metadata_props[:]
    del graph.value_info[:]
