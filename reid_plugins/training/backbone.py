"""A convolutional ONNX graph made trainable.

Reading the architecture from the file lets one piece of code start from the teacher or from the
shipped network, and keeps the shipped file the only copy of its weights.
"""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ..errors import ConfigError

FEATURES = "features"

_STATELESS: dict[str, Callable[..., Tensor]] = {
    "Relu": torch.relu,
    "Sigmoid": torch.sigmoid,
    "Add": torch.add,
    "Mul": torch.mul,
    "Identity": lambda x: x,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
}


def trunk_of(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """The nodes up to the last feature map, which is renamed to FEATURES."""
    nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in model.graph.node]
    outputs = [node.output[0] for node in nodes]
    if FEATURES not in outputs:
        pools = [node for node in nodes if node.op_type == "GlobalAveragePool"]
        if not pools:
            raise ConfigError("the network does not end in a pooled feature map")
        outputs[outputs.index(pools[-1].input[0])] = FEATURES
    trunk = nodes[: outputs.index(FEATURES) + 1]
    trunk[-1].output[0] = FEATURES
    known = {*_STATELESS, "Conv", "MaxPool", "AveragePool"}
    if unknown := sorted({node.op_type for node in trunk} - known):
        raise ConfigError(f"the network uses layers that cannot be trained: {', '.join(unknown)}")
    return trunk


def _has_bfloat16(device: str) -> bool:
    """In hardware, where it saves a third of the time."""
    if device == "cpu":
        return bool(torch.cpu._is_avx512_bf16_supported())
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


class Backbone(nn.Module):
    """Runs the trunk of an ONNX model in PyTorch, and writes it back."""

    def __init__(self, model: onnx.ModelProto) -> None:
        super().__init__()
        self.nodes = trunk_of(model)
        self.input_name = model.graph.input[0].name
        stored = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self.convolutions = nn.ModuleDict()
        self.norms = nn.ModuleDict()
        # Keyed by weight, because gates share one convolution between several nodes.
        self._keys: dict[str, str] = {}
        self._settings = [_attributes(node) for node in self.nodes]
        for node, settings in zip(self.nodes, self._settings, strict=True):
            if node.op_type == "Conv" and node.input[1] not in self._keys:
                key = self._keys[node.input[1]] = str(len(self._keys))
                weight, *bias = (torch.tensor(stored[name]) for name in node.input[1:])
                self.convolutions[key] = _convolution(settings, weight, bias[0] if bias else None)

    def forward(self, images: Tensor) -> Tensor:
        is_halved = self.training and _has_bfloat16(images.device.type)
        with torch.autocast(images.device.type, torch.bfloat16, is_halved):
            return self._outputs(images)[FEATURES].float()

    def _outputs(self, images: Tensor) -> dict[str, Tensor]:
        values = {self.input_name: images}
        for node, settings in zip(self.nodes, self._settings, strict=True):
            x = values[node.input[0]]
            if node.op_type == "Conv":
                key = self._keys[node.input[1]]
                x = self.convolutions[key](x)
                x = self.norms[key](x) if key in self.norms else x
            elif node.op_type in _STATELESS:
                x = _STATELESS[node.op_type](*(values[name] for name in node.input))
            else:
                pool = functional.max_pool2d if node.op_type == "MaxPool" else functional.avg_pool2d
                x = pool(x, settings["kernel_shape"], settings["strides"], settings["pads"][:2])
            values[node.output[0]] = x
        return values

    @torch.no_grad()
    def unfold_norms(self, images: Tensor) -> None:
        """Put back the batch normalisation that export folded away; on `images` nothing changes.

        Folded weights differ in scale by orders of magnitude, so no one learning rate suits them.
        """
        seen = self._outputs(images)
        for node in self.nodes:
            output = seen[node.output[0]]
            if node.op_type != "Conv" or len(node.input) < 3 or output.shape[2:] == (1, 1):
                continue
            key = self._keys[node.input[1]]
            convolution: Any = self.convolutions[key]
            length = convolution.weight.flatten(1).norm(dim=1).clamp_min(1e-12)
            mean, deviation = output.mean((0, 2, 3)), output.std((0, 2, 3))
            norm: Any = nn.BatchNorm2d(len(mean))
            norm.running_mean.copy_((mean - convolution.bias) / length)
            norm.running_var.copy_((deviation / length) ** 2)
            norm.weight.copy_(length * (norm.running_var + norm.eps).sqrt())
            norm.bias.copy_(mean)
            convolution.weight /= length[:, None, None, None]
            convolution.bias = None
            self.norms[key] = norm

    def drop_last_downsampling(self) -> None:
        """Keep the last stage at the resolution it knows when the input is halved."""
        last = [node for node in self.nodes if node.op_type == "AveragePool"][-1]
        last.op_type = "Identity"
        del last.attribute[:]

    def weights(self) -> list[onnx.TensorProto]:
        """The initialisers that `nodes` name, with normalisation folded in."""
        tensors: dict[str, Tensor] = {}
        for node in self.nodes:
            if node.op_type == "Conv":
                key = self._keys[node.input[1]]
                convolution: Any = self.convolutions[key]
                if key in self.norms:
                    norm: Any = self.norms[key]
                    convolution = nn.utils.fuse_conv_bn_eval(convolution.eval(), norm.eval())
                values = (convolution.weight, convolution.bias)
                tensors.update(zip(node.input[1:], values, strict=False))
        return [
            numpy_helper.from_array(tensor.detach().cpu().contiguous().numpy(), name)
            for name, tensor in tensors.items()
        ]


def _convolution(settings: dict[str, Any], weight: Tensor, bias: Tensor | None) -> nn.Conv2d:
    groups = settings.get("group", 1)
    layer = nn.Conv2d(
        weight.shape[1] * groups,
        weight.shape[0],
        (weight.shape[2], weight.shape[3]),
        stride=settings.get("strides", 1),
        padding=tuple(settings.get("pads", (0, 0))[:2]),
        groups=groups,
    )
    layer.weight = nn.Parameter(weight)
    layer.bias = None if bias is None else nn.Parameter(bias)
    return layer
