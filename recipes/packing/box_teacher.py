"""DETR, which model-labels the boxes that a set lacks."""

import re

import numpy as np
import safetensors.torch
import torch

from reid_clothing.training.augment import resized
from reid_plugins import ConfigError, Floats, Image, import_extra
from reid_plugins.training import DEVICE

from ..packs import stacked

_SIDE = 640
_MEAN, _DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
_PERSON_CLASS = 1


class BoxTeacher:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model of the Hugging Face hub."""
        transformers = import_extra("transformers", "recipes")
        try:
            config = transformers.DetrConfig.from_pretrained(name)
            file = transformers.utils.cached_file(name, "model.safetensors")
            saved = safetensors.torch.load_file(file)
        except (OSError, ValueError, safetensors.SafetensorError) as error:
            raise ConfigError(f"{name}: DETR does not load: {error}") from None
        # The published trunk is timm's, which needs torchvision; transformers has the same one.
        weights = {_renamed(k): v for k, v in saved.items() if "num_batches" not in k}
        config.backbone_config = transformers.ResNetConfig(out_indices=[1, 2, 3, 4])
        network, report = transformers.DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ConfigError(f"{name}: lacks weights such as {min(report['missing_keys'])}")
        self._network = network.to(DEVICE).eval()

    @torch.no_grad()
    def __call__(self, photo: Image) -> tuple[Floats, Floats]:
        """Corners in pixels, and scores."""
        height, width = photo.shape[:2]
        size = _SIDE * height // max(height, width), _SIDE * width // max(height, width)
        mean, deviation = torch.tensor([_MEAN, _DEVIATION], device=DEVICE).view(2, 3, 1, 1)
        pixels = (resized(stacked([photo]), size) - mean) / deviation
        found = self._network(pixel_values=pixels)
        centres, sides = np.split(found.pred_boxes[0].cpu().numpy(), 2, axis=1)
        corners = np.c_[centres - sides / 2, centres + sides / 2] * (width, height, width, height)
        return corners, found.logits[0].softmax(1)[:, _PERSON_CLASS].cpu().numpy()


def _renamed(name: str) -> str:
    """From timm's name for a weight of a ResNet to transformers'."""
    pattern = r"(.*conv_encoder\.model)\.(?:layer(\d)\.(\d+)\.)?(conv|bn|downsample\.)(\d)\.(.*)"
    if not (parts := re.fullmatch(pattern, name)):
        return name
    trunk, stage, block, kind, number, field = parts.groups()
    is_shortcut = kind == "downsample."
    layer = "convolution" if kind == "conv" or (is_shortcut and number == "0") else "normalization"
    if not stage:
        return f"{trunk}.embedder.embedder.{layer}.{field}"
    place = "shortcut" if is_shortcut else f"layer.{int(number) - 1}"
    return f"{trunk}.encoder.stages.{int(stage) - 1}.layers.{block}.{place}.{layer}.{field}"
