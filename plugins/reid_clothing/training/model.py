"""The clothing network: a trunk, four pooled stripes, an embedding and a person score."""

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from reid_plugins.training import FEATURES, Backbone

from .augment import HEIGHT, WIDTH

STRIPES = 4
EMBEDDING_WIDTH = 256
_MEAN = torch.tensor([0.485, 0.456, 0.406]) * 255
_DEVIATION = torch.tensor([0.229, 0.224, 0.225]) * 255


def as_input(crops: NDArray[np.uint8]) -> Tensor:
    return ((torch.from_numpy(crops) - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)


def pool_stripes(features: Tensor) -> Tensor:
    return torch.unflatten(features, 2, (STRIPES, -1)).mean((3, 4)).flatten(1)


class Network(nn.Module):
    def __init__(self, backbone: Backbone, sample: Tensor, start: onnx.ModelProto) -> None:
        """The heads carry on from `start` where it has them."""
        super().__init__()
        self.backbone = backbone
        with torch.no_grad():
            features = backbone.eval()(sample)
        self._stripe_shape = [features.shape[2] // STRIPES, features.shape[3]]
        stripes = pool_stripes(features)
        self.register_buffer("centre", stripes.mean(0))
        self.register_buffer("spread", stripes.std(0).mean())
        self.heads = nn.ModuleDict(
            {
                "embedding": nn.Linear(stripes.shape[1], EMBEDDING_WIDTH),
                "person": nn.Linear(stripes.shape[1], 1),
            }
        )
        stored = {each.name: numpy_helper.to_array(each) for each in start.graph.initializer}
        for name, head in self.heads.items():
            if f"{name}.weight" in stored:
                weight, bias = (torch.tensor(stored[f"{name}.{p}"]) for p in ("weight", "bias"))
                head.weight = nn.Parameter(weight * self.get_buffer("spread"))
                head.bias = nn.Parameter(bias + weight @ self.get_buffer("centre"))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Pooled stripes, the embedding, and the logit of "this shows a person"."""
        stripes = pool_stripes(self.backbone(images))
        standard = (stripes - self.get_buffer("centre")) / self.get_buffer("spread")
        return stripes, self.heads["embedding"](standard), self.heads["person"](standard)[:, 0]

    @torch.no_grad()
    def rebalance(self, stripes: Tensor) -> None:
        """Makes the embedding an even blend of itself and the stripes, each partly whitened.

        The learned one leans on a few directions that suit its own site; the blend travels better.
        """
        head = self.heads["embedding"]
        standard = ((stripes - self.get_buffer("centre")) / self.get_buffer("spread")).double()
        mean = standard.mean(0)
        centred, parts = standard - mean, []
        for mapping in (head.get_parameter("weight").T.double(), torch.eye(len(mean)).to(mean)):
            variances, axes = torch.linalg.eigh((centred @ mapping).T.cov())
            whitened = mapping @ axes * (variances + 0.1 * variances.mean()) ** -0.25
            parts.append(whitened / (centred @ whitened).norm())
        both = torch.hstack(parts)
        both = both @ torch.linalg.eigh((centred @ both).T.cov())[1][:, -EMBEDDING_WIDTH:]
        both /= (centred @ both).std()
        head.get_parameter("weight").copy_(both.T)
        head.get_parameter("bias").copy_(-mean @ both)

    def to_onnx(self) -> onnx.ModelProto:
        shape = self._stripe_shape
        nodes = [
            *self.backbone.nodes,
            helper.make_node(
                "AveragePool", [FEATURES], ["pool"], kernel_shape=shape, strides=shape
            ),
            helper.make_node("Flatten", ["pool"], ["stripes"]),
        ]
        weights, outputs = self.backbone.weights(), []
        for name, head in self.heads.items():
            weight = head.get_parameter("weight").detach() / self.get_buffer("spread")
            bias = head.get_parameter("bias").detach() - weight @ self.get_buffer("centre")
            names = [f"{name}.weight", f"{name}.bias"]
            weights += map(
                numpy_helper.from_array, (weight.cpu().numpy(), bias.cpu().numpy()), names
            )
            nodes.append(helper.make_node("Gemm", ["stripes", *names], [name], transB=1))
            outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", len(bias)]))
        images = helper.make_tensor_value_info(
            self.backbone.input_name, TensorProto.FLOAT, ["n", 3, HEIGHT, WIDTH]
        )
        graph = helper.make_graph(nodes, "clothing", [images], outputs, weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
