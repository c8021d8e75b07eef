"""A PyTorch module as a compact ONNX file that takes RGB from 0 to 255."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxslim
import torch
from torch import nn

from reid_clothing.training.augment import Size
from reid_clothing.training.compact import compacted
from reid_clothing.training.openvino import PICTURES
from reid_plugins import write_private
from reid_plugins.training import DEVICE


def export(
    network: nn.Module,
    path: Path,
    size: Size,
    outputs: Sequence[str],
    any_size: bool = False,
) -> None:
    axes = {name: {0: "n"} for name in (PICTURES, *outputs)}
    if any_size:
        axes[PICTURES] |= {2: "height", 3: "width"}
    file = io.BytesIO()
    # The numbers that tracing fixes are the bounds of ReLU6, which are constants.
    warnings.filterwarnings("ignore", "Converting a tensor to a Python float")
    torch.onnx.export(
        network.eval(),
        (torch.zeros(2, 3, *size, device=DEVICE),),
        file,  # type: ignore[arg-type]
        input_names=[PICTURES],
        output_names=outputs,
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    write_private(path, compacted(onnxslim.slim(onnx.load_from_string(file.getvalue()))))
