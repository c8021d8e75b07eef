"""A trained network that a new one starts from and learns from."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from reid_plugins import ConfigError, new_session, open_network
from reid_plugins.training import DEVICE, Backbone

from .augment import resized
from .openvino import PICTURES, read_openvino

_USUAL_SIZE = 256, 128
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Teacher:
    """`model` takes `PICTURES`, and gives vectors that are not yet of unit length."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = read_openvino(path) if path.suffix.lower() == ".xml" else _read_onnx(path)
        height, width = _input_shape(self.model)[2:]
        self.size = (height, width) if height and width else _USUAL_SIZE
        try:
            self._backbone = Backbone(self.model).to(DEVICE).eval().requires_grad_(False)
            self.width = self._checked_width()
        except Exception as error:  # PyTorch and ONNX Runtime raise many unrelated types.
            cause = error if isinstance(error, ConfigError) else f"cannot be trained: {error}"
            raise ConfigError(f"{path}: {cause}") from None

    @torch.no_grad()
    def __call__(self, crops: Tensor) -> Tensor:
        """Unit vectors for crops of any size."""
        with torch.autocast(DEVICE.type, torch.float16, enabled=DEVICE.type == "cuda"):
            [vectors] = self._backbone(resized(crops, self.size))
        return functional.normalize(vectors.flatten(1))

    def _checked_width(self) -> int:
        """A setting that `Backbone` does not follow, such as a dilation, shows as a difference."""
        pictures = np.random.default_rng(0).uniform(0, 255, (2, 3, *self.size)).astype(np.float32)
        session = new_session(self.model.SerializeToString())
        wanted = torch.from_numpy(session.run(None, {PICTURES: pictures})[0]).to(DEVICE)
        if len(wanted) != len(pictures) or wanted[0].squeeze().ndim != 1:
            raise ConfigError(f"gives {list(wanted.shape)} for two crops, not one vector a crop")
        [given] = self._backbone(torch.from_numpy(pictures).to(DEVICE))
        if given.shape != wanted.shape or not (given - wanted).norm() <= 0.05 * wanted.norm():
            raise ConfigError("uses layer settings that cannot be trained")
        return wanted[0].numel()


def _input_shape(model: onnx.ModelProto) -> list[int]:
    """With 0 for a size that is free."""
    return [max(each.dim_value, 0) for each in model.graph.input[0].type.tensor_type.shape.dim]


def _read_onnx(path: Path) -> onnx.ModelProto:
    session, file = open_network(path)
    try:
        model = onnx.load_from_string(file)
    except Exception:  # ONNX Runtime also opens its own format.
        raise ConfigError(f"{path}: not a plain ONNX file") from None
    graph, shape = model.graph, _input_shape(model) if model.graph.input else []
    if len(session.get_inputs()) != 1 or len(shape) != 4 or shape[1] not in (0, 3):
        raise ConfigError(f"{path}: does not take one batch × 3 × height × width")
    if graph.input[0].name != PICTURES:
        _prepend_imagenet_normalisation(graph)
    vectors = _before_normalising(graph)
    del graph.input[:], graph.output[:], graph.value_info[:]
    sizes = ["n", 3, *(size or None for size in shape[2:])]
    graph.input.append(helper.make_tensor_value_info(PICTURES, TensorProto.FLOAT, sizes))
    graph.output.append(helper.make_empty_tensor_value_info(vectors))
    return model


def _before_normalising(graph: onnx.GraphProto) -> str:
    """The name of the first output as it is before any division by its length."""
    last = next((node for node in graph.node if graph.output[0].name in node.output), None)
    if last is None:
        return str(graph.output[0].name)
    has_length = any(node.op_type == "ReduceL2" for node in graph.node)
    if last.op_type == "LpNormalization" or (last.op_type == "Div" and has_length):
        return str(last.input[0])
    # The export needs the name `vectors` for its own output.
    if last.output[0] == "vectors":
        last.output[0] = "teacher/vectors"
    return str(last.output[0])


def _prepend_imagenet_normalisation(graph: onnx.GraphProto) -> None:
    mean, deviation = np.reshape([_IMAGENET_MEAN, _IMAGENET_DEVIATION], (2, 1, 3, 1, 1)) * 255
    for name, values in (("imagenet/mean", mean), ("imagenet/scale", 1 / deviation)):
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    nodes = [
        helper.make_node("Sub", [PICTURES, "imagenet/mean"], ["imagenet/centred"]),
        helper.make_node("Mul", ["imagenet/centred", "imagenet/scale"], [graph.input[0].name]),
        *graph.node,
    ]
    del graph.node[:]
    graph.node.extend(nodes)
