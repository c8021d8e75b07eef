"""The gait network: a small trunk, and one embedding for each of its 16 rows."""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from reid_plugins.training import Backbone

from ..cycle import PHASES
from ..silhouettes import HEIGHT, WIDTH

STRIPS, STRIP_WIDTH = 16, 32
_FEATURES = "features"
# Channels, kernel size and stride of each convolution.
_LAYERS = ((24, 5, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (80, 3, 1), (112, 3, 1))
_INPUT = helper.make_tensor_value_info("energy", TensorProto.FLOAT, ["n", PHASES, HEIGHT, WIDTH])


def untrained() -> onnx.ModelProto:
    rng = np.random.default_rng(0)
    nodes, weights, source, before = [], [], _INPUT.name, PHASES
    for index, (channels, size, stride) in enumerate(_LAYERS):
        names = [f"conv{index}.{part}" for part in ("weight", "bias", "sum", "out")]
        names[3] = _FEATURES if index == len(_LAYERS) - 1 else names[3]
        kernel = rng.normal(0, (2 / before) ** 0.5 / size, (channels, before, size, size))
        for values, name in zip((kernel, np.zeros(channels)), names, strict=False):
            weights.append(numpy_helper.from_array(values.astype(np.float32), name))
        settings = {"strides": [stride] * 2, "pads": [size // 2] * 4}
        nodes.append(helper.make_node("Conv", [source, *names[:2]], [names[2]], None, **settings))  # type: ignore[arg-type]
        nodes.append(helper.make_node("Relu", [names[2]], [names[3]]))
        source, before = names[3], channels
    head = rng.normal(0, before**-0.5, (STRIPS, before, STRIP_WIDTH)).astype(np.float32)
    weights.append(numpy_helper.from_array(head, "head.weight"))
    return helper.make_model(helper.make_graph(nodes, "gait", [_INPUT], [], weights))


class Network(nn.Module):
    def __init__(self, start: onnx.ModelProto, sample: Tensor) -> None:
        super().__init__()
        self.backbone = Backbone(start, [_FEATURES])
        self.backbone.unfold_norms(sample)
        [head] = (each for each in start.graph.initializer if each.name == "head.weight")
        self.head = nn.Parameter(torch.tensor(numpy_helper.to_array(head)))
        self.neck = nn.BatchNorm1d(STRIPS * STRIP_WIDTH, affine=False)

    def forward(self, energy: Tensor) -> Tensor:
        """Batch × STRIPS × STRIP_WIDTH."""
        [features] = self.backbone(energy)
        pooled = (features.amax(3) + features.mean(3)).permute(2, 0, 1)
        strips = (pooled @ self.head).transpose(0, 1)
        return torch.reshape(self.neck(strips.flatten(1)), strips.shape)

    def to_onnx(self) -> onnx.ModelProto:
        shape = STRIPS, 1, STRIP_WIDTH
        scale = (self.neck.get_buffer("running_var") + self.neck.eps).rsqrt().reshape(shape)
        head = {
            "head.weight": self.head.detach() * scale,
            "head.bias": -self.neck.get_buffer("running_mean").reshape(shape) * scale,
        }
        node = helper.make_node
        nodes = [
            *self.backbone.nodes,
            node("ReduceMax", [_FEATURES], ["most"], axes=[3], keepdims=0),
            node("ReduceMean", [_FEATURES], ["mean"], axes=[3], keepdims=0),
            node("Add", ["most", "mean"], ["pooled"]),
            node("Transpose", ["pooled"], ["rows"], perm=[2, 0, 1]),
            node("MatMul", ["rows", "head.weight"], ["product"]),
            node("Add", ["product", "head.bias"], ["shifted"]),
            node("Transpose", ["shifted"], ["strips"], perm=[1, 0, 2]),
        ]
        weights = [numpy_helper.from_array(v.cpu().numpy(), name) for name, v in head.items()]
        output = helper.make_tensor_value_info(
            "strips", TensorProto.FLOAT, ["n", STRIPS, STRIP_WIDTH]
        )
        graph = helper.make_graph(
            nodes, "gait", [_INPUT], [output], self.backbone.weights() + weights
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
