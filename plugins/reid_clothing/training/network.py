"""The clothing network: a copy of a teacher that takes crops of 128 × 64."""

import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from reid_plugins import ConfigError
from reid_plugins.training import DEVICE, Backbone

from .compact import compacted
from .openvino import PICTURES
from .teacher import Teacher

SIZE = 128, 64


class Network(nn.Module):
    def __init__(self, start: Teacher, new_head: int | None = None) -> None:
        """`new_head` is the width of a linear layer to add at the end."""
        super().__init__()
        self.start = start
        self.backbone = Backbone(start.model)
        if start.size[0] >= 2 * SIZE[0]:
            self.backbone.drop_last_downsampling()
        self.head = nn.Linear(start.width, new_head) if new_head else None
        self.to(DEVICE).eval()
        try:
            with torch.no_grad():
                self.width = self(torch.zeros(2, 3, *SIZE, device=DEVICE)).shape[1]
        except RuntimeError:
            raise ConfigError(f"{start.path}: cannot be made to take 128 × 64 crops") from None

    def features(self, crops: Tensor) -> Tensor:
        features: Tensor = self.backbone(crops)[0]
        return features.flatten(1)

    def forward(self, crops: Tensor) -> Tensor:
        features = self.features(crops)
        return functional.normalize(features if self.head is None else self.head(features))

    def exported(self) -> bytes:
        """The ONNX file."""
        weights, node = self.backbone.weights(), helper.make_node
        nodes = [*self.backbone.nodes, node("Flatten", self.backbone.output_names, ["head/in"])]
        if self.head is not None:
            own = self.head.state_dict(prefix="head/")
            weights += [numpy_helper.from_array(v.cpu().numpy(), name) for name, v in own.items()]
            nodes.append(node("Gemm", ["head/in", *own], ["head/out"], transB=1))
        nodes.append(node("LpNormalization", nodes[-1].output, ["vectors"], axis=1))
        pictures = helper.make_tensor_value_info(PICTURES, TensorProto.FLOAT, ["n", 3, *SIZE])
        vectors = helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["n", self.width])
        graph = helper.make_graph(nodes, "clothing", [pictures], [vectors], weights)
        start = self.start.model
        version = max(start.ir_version, 4)  # Before it, weights had to be inputs too.
        model = helper.make_model(graph, opset_imports=start.opset_import, ir_version=version)
        return compacted(model)
