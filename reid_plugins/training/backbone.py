"""A convolutional ONNX graph made trainable.

Reading the architecture from the file lets one piece of code start from a teacher or from a
shipped network, and keeps the shipped file the only copy of its weights.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ..contracts.errors import ConfigError
from .operators import FIXED_OPERANDS, OPERATORS, Attributes
from .session import mixed_precision

_MOST_SAMPLES = 128


class Backbone(nn.Module):
    """Runs the part of a model that leads to `outputs` in PyTorch, and writes it back."""

    def __init__(self, model: onnx.ModelProto, outputs: Sequence[str] = ()) -> None:
        super().__init__()
        self.input_name = model.graph.input[0].name
        self.output_names = list(outputs or (each.name for each in model.graph.output))
        stored = _constants(model.graph)
        self.nodes = _leading_to(self.output_names, model.graph, stored)
        if unknown := sorted({node.op_type for node in self.nodes} - {"Conv", *OPERATORS}):
            raise ConfigError(f"uses layers that cannot be trained: {', '.join(unknown)}")
        self._attributes = [_attributes(node) for node in self.nodes]
        self._last_reader = {name: node for node in self.nodes for name in node.input}
        self.convolutions, self.norms = nn.ModuleDict(), nn.ModuleDict()
        self.operands = nn.ParameterDict()
        # Keyed by kernel, because gates share one convolution between several nodes.
        self._convolution_keys: dict[tuple[str, ...], str] = {}
        self._operand_keys: dict[str, tuple[str, tuple[int, ...]]] = {}
        for node, attributes in zip(self.nodes, self._attributes, strict=True):
            if node.op_type == "Conv":
                self._add_convolution(node, attributes, stored)
            else:
                self._add_operands(node, stored)

    def _add_convolution(
        self, node: onnx.NodeProto, attributes: Attributes, stored: dict[str, np.ndarray]
    ) -> None:
        if (names := tuple(node.input[1:])) not in self._convolution_keys:
            key = self._convolution_keys[names] = str(len(self._convolution_keys))
            tensors = (torch.tensor(stored[name]) for name in names)
            self.convolutions[key] = _convolution(attributes, *tensors)
        key = self._convolution_keys[names]
        node.input[1:] = [f"conv{key}.{part}" for part in ("weight", "bias")[: len(names)]]

    def _add_operands(self, node: onnx.NodeProto, stored: dict[str, np.ndarray]) -> None:
        for name in node.input:
            if name in stored and name not in self._operand_keys:
                key, value = str(len(self._operand_keys)), torch.tensor(stored[name])
                self._operand_keys[name] = key, value.shape
                learns = value.is_floating_point() and node.op_type not in FIXED_OPERANDS
                # One number a channel is kept as a vector, which weight decay leaves alone.
                is_matrix = value.squeeze().ndim > 1
                self.operands[key] = nn.Parameter(value if is_matrix else value.flatten(), learns)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        wanted = self.output_names
        with mixed_precision(self.training):
            results = {
                node.output[0]: x for node, x in self._run(pictures) if node.output[0] in wanted
            }
        return [results[name].float() for name in wanted]

    def _operands(self) -> dict[str, Tensor]:
        keys = self._operand_keys.items()
        return {name: self.operands[key].reshape(shape) for name, (key, shape) in keys}

    def _run(self, pictures: Tensor) -> Iterator[tuple[onnx.NodeProto, Tensor]]:
        values = self._operands()
        values[self.input_name] = pictures.contiguous(memory_format=torch.channels_last)
        for node, attributes in zip(self.nodes, self._attributes, strict=True):
            if node.op_type == "Conv":
                key = _key_of(node)
                x = self.convolutions[key](values[node.input[0]])
                x = self.norms[key](x) if key in self.norms else x
            else:
                x = OPERATORS[node.op_type](attributes, *(values[name] for name in node.input))
            for name in node.input:
                if self._last_reader.get(name) is node:
                    values.pop(name, None)
            values[node.output[0]] = x
            yield node, x

    @torch.no_grad()
    def unfold_norms(self, pictures: Tensor) -> None:
        """Put back the batch normalisation that export folded away; on `pictures` nothing changes.

        Folded weights differ in scale by orders of magnitude, so no one learning rate suits them.
        """
        statistics = {
            _key_of(node): (x.mean((0, 2, 3)), x.std((0, 2, 3)))
            for node, x in self._run(pictures[:_MOST_SAMPLES])
            if node.op_type == "Conv" and len(node.input) == 3 and x.shape[2:] != (1, 1)
        }
        for key, (mean, deviation) in statistics.items():
            convolution: Any = self.convolutions[key]
            length = convolution.weight.flatten(1).norm(dim=1).clamp_min(1e-6)
            norm: Any = nn.BatchNorm2d(len(mean), device=mean.device).train(self.training)
            norm.running_mean.copy_((mean - convolution.bias) / length)
            norm.running_var.copy_((deviation / length) ** 2)
            norm.weight.copy_(length * (norm.running_var + norm.eps).sqrt())
            norm.bias.copy_(mean)
            convolution.weight /= length[:, None, None, None]
            convolution.bias = None
            self.norms[key] = norm

    def drop_last_downsampling(self) -> None:
        """Keep the last stage at the resolution it knows when the input is halved."""
        for node, attributes in reversed([*zip(self.nodes, self._attributes, strict=True)]):
            if node.op_type == "AveragePool" and attributes["kernel_shape"] == [2, 2]:
                node.op_type = "Identity"
                del node.attribute[:]
                return

    def weights(self) -> list[onnx.TensorProto]:
        """The initialisers that `nodes` name, with normalisation folded in."""
        tensors = self._operands()
        for node in (each for each in self.nodes if each.op_type == "Conv"):
            convolution: Any = self.convolutions[key := _key_of(node)]
            if key in self.norms:
                norm: Any = self.norms[key]
                convolution = nn.utils.fuse_conv_bn_eval(convolution.eval(), norm.eval())
            values = (convolution.weight, convolution.bias)
            tensors.update(zip(node.input[1:], values, strict=False))
        return [
            numpy_helper.from_array(tensor.detach().cpu().contiguous().numpy(), name)
            for name, tensor in tensors.items()
        ]


def freeze_norms(module: nn.Module) -> None:
    """For batches too small or too alike to normalise by. It lasts until the next `train()`."""
    for each in module.modules():
        if isinstance(each, nn.BatchNorm2d):
            each.eval()


def _key_of(convolution: onnx.NodeProto) -> str:
    return str(convolution.input[1]).removeprefix("conv").removesuffix(".weight")


def _attributes(node: onnx.NodeProto) -> Attributes:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """Initialisers, and what nodes make of them alone, such as kernels kept in half precision."""
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        attributes = _attributes(node)
        if node.op_type == "Constant" and "value" in attributes:
            stored[node.output[0]] = numpy_helper.to_array(attributes["value"])
        elif node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
        elif node.op_type == "Cast" and node.input[0] in stored:
            kind = helper.tensor_dtype_to_np_dtype(attributes["to"])
            stored[node.output[0]] = stored[node.input[0]].astype(kind)
    return stored


def _leading_to(
    outputs: Sequence[str], graph: onnx.GraphProto, stored: dict[str, np.ndarray]
) -> list[onnx.NodeProto]:
    needed, nodes = set(outputs), []
    for node in reversed(graph.node):
        if node.output[0] not in stored and needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(deepcopy(node))
    return nodes[::-1]


def _convolution(attributes: Attributes, weight: Tensor, bias: Tensor | None = None) -> nn.Conv2d:
    groups = attributes.get("group", 1)
    layer = nn.Conv2d(
        weight.shape[1] * groups,
        weight.shape[0],
        (weight.shape[2], weight.shape[3]),
        stride=attributes.get("strides", 1),
        padding=tuple(attributes.get("pads", (0, 0))[:2]),
        groups=groups,
    )
    layer.weight = nn.Parameter(weight)
    layer.bias = None if bias is None else nn.Parameter(bias)
    return layer
