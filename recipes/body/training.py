"""Losses on the mask, on the joints' heat maps and places, and on which joints are in view."""

import torch
from torch import Tensor
from torch.nn import functional

from ..export import export
from ..job import Job
from ..people import MaskKind, People, draw
from .network import SIZE, Network, cell_centres, peaks
from .views import Views, views

STEPS, BATCH = 6_606, 512
_HEAT_DEVIATION = 2.8


def train(job: Job) -> None:
    torch.manual_seed(0)
    network, people = Network(job.intel), People(job.packs)
    has_joints, has_own_mask = people.joints[..., 2].amax(1) > 0, people.mask_kinds == MaskKind.OWN
    weights = has_joints * people.weighted(ccp=2, coco=3) * (1 + has_own_mask)

    def batch() -> Views:
        return views(people, draw(weights, job.batch))

    network.trunk.unfold_norms(batch().windows)
    job.descend(
        network, lambda: _loss(network, batch()), people.fingerprint, 3e-3, 0.05, network.decoder
    )
    export(network, job.out / "body.onnx", SIZE, ["masks", "joints"])


def _loss(network: Network, true: Views) -> Tensor:
    mask, heat, in_view = network.logits(true.windows)
    distances = (true.joints[:, :, None] - cell_centres()).square().sum(3)
    wanted = (-distances / (2 * _HEAT_DEVIATION**2)).softmax(2)
    spread = functional.kl_div(heat.log_softmax(2), wanted, reduction="none").sum(2)
    miss = (peaks(heat) - true.joints).abs().sum(2)
    pixels = functional.binary_cross_entropy_with_logits(mask, true.masks, reduction="none")
    return (
        8 * _weighted_mean(pixels.mean((1, 2, 3)), true.mask_weights)
        + _weighted_mean(spread + 0.05 * miss, true.in_view)
        + functional.binary_cross_entropy_with_logits(in_view, true.in_view)
    )


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
