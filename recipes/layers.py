"""The MobileNetV2 trunk of person-detection-0200, and the blocks that new layers are made of."""

from collections.abc import Iterable
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional

from reid_clothing.training.openvino import read_openvino
from reid_plugins.training import Backbone

TRUNK_CHANNELS = {2: 16, 4: 24, 8: 32, 16: 96, 32: 160}
"""By stride."""
_TAPS = {2: "BatchNormalization_10", 4: "Add_27", 8: "Add_53", 16: "Add_114", 32: "Add_140"}


def trunk(intel: Path, strides: Iterable[int]) -> Backbone:
    """Gives a feature map for each stride."""
    taps = [_TAPS[stride] for stride in strides]
    return Backbone(read_openvino(intel / "person-detection-0200.xml", taps))


def pointwise(given: int, made: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(given, made, 1, bias=False), nn.BatchNorm2d(made))


def separable(width: int, kernel: int = 5, stride: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(width, width, kernel, stride, kernel // 2, groups=width, bias=False)
    return nn.Sequential(depthwise, nn.BatchNorm2d(width), *pointwise(width, width), nn.ReLU())


def doubled(features: Tensor, mode: str = "nearest") -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode=mode)
