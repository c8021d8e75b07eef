"""Intel's Open Model Zoo networks, from OpenVINO's .xml and .bin files, as ONNX graphs."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from reid_plugins import ConfigError, InputError, read_bytes

PICTURES = "pictures"
"""The input of a network that takes RGB from 0 to 255 and holds its own normalisation."""

_NUMBER_TYPES = {"f16": "<f2", "f32": "<f4", "i32": "<i4", "i64": "<i8"}
_RENAMED = {
    "Add": "Add",
    "Multiply": "Mul",
    "PReLU": "PRelu",
    "ReLU": "Relu",
    "Sigmoid": "Sigmoid",
    "Subtract": "Sub",
}
_CONVOLUTIONS = ("Convolution", "GroupConvolution")


def read_openvino(path: Path, outputs: Sequence[str] = ()) -> onnx.ModelProto:
    """The graph up to the layers named in `outputs`, or else to the result.

    Intel's networks take BGR; the graph takes `PICTURES`.
    """
    description, numbers = _read(path), _read(path.with_suffix(".bin"))
    try:
        return _Translation(ElementTree.fromstring(description), numbers).model(outputs)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise ConfigError(f"{path}: not a usable OpenVINO model: {cause}") from None


def _read(path: Path) -> bytes:
    try:
        return read_bytes(path.expanduser())
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None


class _Translation:
    def __init__(self, net: Element, numbers: bytes) -> None:
        self._numbers = numbers
        self._layers = {layer.attrib["id"]: layer for layer in net.iterfind("layers/layer")}
        self._sources: dict[Element, list[Element]] = {each: [] for each in self._layers.values()}
        for edge in sorted(net.iterfind("edges/edge"), key=lambda e: int(e.attrib["to-port"])):
            source, reader = (self._layers[edge.attrib[end]] for end in ("from-layer", "to-layer"))
            self._sources[reader].append(source)
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[onnx.TensorProto] = []
        self._names: dict[Element, str] = {}

    def model(self, outputs: Sequence[str]) -> onnx.ModelProto:
        ends = [self._only("name", name) for name in outputs] or [self._only("type", "Result")]
        size = _shape(self._only("type", "Parameter"), "output")[1:]
        results = [helper.make_empty_tensor_value_info(self._value(end)) for end in ends]
        pictures = helper.make_tensor_value_info(PICTURES, TensorProto.FLOAT, ["n", *size])
        used = {name for node in self._nodes for name in node.input}
        tensors = [each for each in self._tensors if each.name in used]
        graph = helper.make_graph(self._nodes, "openvino", [pictures], results, tensors)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)

    def _only(self, field: str, value: str) -> Element:
        found = [layer for layer in self._layers.values() if layer.get(field) == value]
        if len(found) != 1:
            raise ValueError(f"it has {len(found)} layers of the {field} {value}, not one")
        return found[0]

    def _value(self, layer: Element) -> str:
        """The name of the layer's output, after adding the nodes that make it."""
        # A loop, as these graphs are deeper than Python lets a function recurse.
        waiting = [layer]
        while waiting:
            needed = [each for each in self._data_inputs(waiting[-1]) if each not in self._names]
            if any(each in waiting for each in needed):
                raise ValueError("its layers form a loop")
            if needed:
                waiting.append(needed[0])
            elif (ready := waiting.pop()) not in self._names:
                self._names[ready] = self._translate(ready)
        return self._names[layer]

    def _data_inputs(self, layer: Element) -> list[Element]:
        """The other inputs are kernels, axes and shapes."""
        is_elementwise = layer.attrib["type"] in _RENAMED
        return self._sources[layer][: None if is_elementwise else 1]

    def _translate(self, layer: Element) -> str:
        kind, data, sources = layer.attrib["type"], _data(layer), self._sources[layer]
        inputs = [self._names[each] for each in self._data_inputs(layer)]
        if kind == "Const":
            return self._store(self._constant(layer))
        if kind in ("Convert", "Result"):
            return inputs[0]
        if kind == "Parameter":
            return self._add("Gather", PICTURES, self._store(np.array([2, 1, 0])), axis=1)
        if kind == "Gather" and sources[0].get("type") == "Parameter":
            return PICTURES  # The network's own first step turns BGR into RGB.
        if kind == "Add" and sources[0].get("type") in _CONVOLUTIONS and self._is_fixed(sources[1]):
            convolution = next(node for node in self._nodes if node.output[0] == inputs[0])
            convolution.input.append(self._store(self._constant(sources[1]).ravel()))
            return inputs[0]
        if kind in _RENAMED:
            return self._add(_RENAMED[kind], *inputs)
        if kind in _CONVOLUTIONS:
            kernel = self._constant(sources[1])
            stored = self._store(kernel.reshape(-1, *kernel.shape[-3:]))
            groups = len(kernel) if kernel.ndim == 5 else 1
            return self._add("Conv", *inputs, stored, group=groups, **_window(data))
        if kind == "MatMul":
            is_transposed = int(data["transpose_b"] == "true")
            weight = self._constant(sources[1])
            bias = np.zeros(_shape(layer, "output")[1], np.float32)
            return self._add(
                "Gemm", *inputs, *map(self._store, (weight, bias)), transB=is_transposed
            )
        if kind == "Clamp":
            bounds = (self._store(np.array(data[end], np.float32)) for end in ("min", "max"))
            return self._add("Clip", *inputs, *bounds)
        return self._translate_spatial(layer, inputs[0])

    def _translate_spatial(self, layer: Element, source: str) -> str:
        """Layers that were exported for one size of picture, and must now take any."""
        kind, data = layer.attrib["type"], _data(layer)
        if kind not in ("AvgPool", "MaxPool", "MVN", "ReduceMean", "Reshape"):
            raise ConfigError(f"uses layers that cannot be trained: {kind}")
        before, after = _shape(layer, "input"), _shape(layer, "output")
        if kind == "Reshape":
            if before == after:
                return source
            return self._add("Reshape", source, self._store(np.array([0, *after[1:]])))
        if kind == "MVN":
            plain = (self._store(np.full(before[1], value, np.float32)) for value in (1, 0))
            return self._add("InstanceNormalization", source, *plain, epsilon=float(data["eps"]))
        if kind != "MaxPool" and after[2:] == [1, 1]:
            return self._add("GlobalAveragePool", source)
        operator = "MaxPool" if kind == "MaxPool" else "AveragePool"
        return self._add(operator, source, kernel_shape=_integers(data["kernel"]), **_window(data))

    def _is_fixed(self, layer: Element) -> bool:
        return self._unconverted(layer).get("type") == "Const"

    def _unconverted(self, layer: Element) -> Element:
        return self._sources[layer][0] if layer.get("type") == "Convert" else layer

    def _constant(self, layer: Element) -> np.ndarray:
        if not self._is_fixed(layer):
            raise ConfigError("its weights are quantised or computed: use the FP16 or FP32 files")
        data = _data(self._unconverted(layer))
        shape, kind = _integers(data["shape"]), np.dtype(_NUMBER_TYPES[data["element_type"]])
        count, offset = math.prod(shape), int(data["offset"])
        if offset + count * kind.itemsize > len(self._numbers):
            raise ValueError("the .bin file beside it is too short")
        values = np.frombuffer(self._numbers, kind, count, offset).reshape(shape)
        return values.astype(np.float32 if kind.kind == "f" else np.int64)

    def _store(self, values: np.ndarray) -> str:
        self._tensors.append(numpy_helper.from_array(values, f"constant{len(self._tensors)}"))
        return str(self._tensors[-1].name)

    def _add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name


def _data(layer: Element) -> dict[str, str]:
    return {} if (data := layer.find("data")) is None else data.attrib


def _shape(layer: Element, side: str) -> list[int]:
    return [int(size.text or "") for size in layer.iterfind(f"{side}/port[1]/dim")]


def _integers(text: str) -> list[int]:
    return [int(part) for part in text.split(",") if part.strip()]


def _window(data: dict[str, str]) -> dict[str, list[int]]:
    pads = _integers(data["pads_begin"]) + _integers(data["pads_end"])
    return {"strides": _integers(data["strides"]), "pads": pads}
