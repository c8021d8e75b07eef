"""Teaches Intel's face network to give, for a small and badly aligned face, what it gives for the
sharp one.

The loss is the squared distance to a unit vector, so the less a picture tells, the shorter its
vector comes out: the length is the quality.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reid_clothing.training.augment import (
    between,
    degrade,
    greyscale,
    occlude,
    relight,
    resized,
    signs,
    sometimes,
    warp,
    window,
)
from reid_clothing.training.openvino import read_openvino
from reid_plugins import Image
from reid_plugins.training import DEVICE, SHORT_RUN, Backbone

from .export import export
from .job import Job
from .packing.faces import SIDE
from .packs import Pack, decoded, encoded, stacked

STEPS, BATCH = 2_396, 384
_SIZE = 128, 128
# The faces of a batch are shrunk to these widths, in this order; the last three count as clear.
_WIDTHS = (12, 14, 16, 18, 20, 24, 28, 32, 40, 56, 96, 96)
_SMALL_SHARE = 9 / 12


class _Network(nn.Module):
    scale: Tensor

    def __init__(self, intel: Path) -> None:
        super().__init__()
        self.backbone = Backbone(read_openvino(intel / "face-reidentification-retail-0095.xml"))
        self.register_buffer("scale", torch.ones(()))

    def forward(self, faces: Tensor) -> Tensor:
        vectors: Tensor = self.backbone(faces)[0]
        return vectors.flatten(1) * self.scale


def train(job: Job) -> None:
    network, pack = _Network(job.intel).to(DEVICE).eval(), Pack(job.packs / "faces.npz")
    faces = pack.pictures()
    sharp, compressed = stacked(faces), stacked(_compressed(faces))
    vectors = _mirror_averaged(network, sharp, job)
    network.scale /= vectors.norm(dim=1).mean()
    targets = functional.normalize(vectors)
    network.backbone.unfold_norms(resized(sharp[: job.batch], _SIZE))
    is_small = torch.arange(job.batch, device=DEVICE) < int(job.batch * _SMALL_SHARE)

    def loss() -> Tensor:
        rows = torch.randint(len(sharp), (job.batch,), device=DEVICE)
        chosen = sometimes(0.25 * is_small.view(-1, 1, 1, 1), compressed[rows], sharp[rows])
        given: Tensor = network(_spoilt(chosen.float(), is_small))
        distances = (given - targets[rows]).square().sum(1)
        return distances[is_small].mean() + 0.7 * distances[~is_small].mean()

    job.descend(network, loss, pack.fingerprint, 2.5e-3, SHORT_RUN.weight_decay)
    export(network, job.out / "face.onnx", _SIZE, ["vectors"])


@torch.no_grad()
def _mirror_averaged(network: _Network, faces: Tensor, job: Job) -> Tensor:
    vectors = []
    for first in job.track(range(0, len(faces), job.batch), "Running the teacher"):
        large = resized(faces[first : first + job.batch], _SIZE)
        vectors.append((network(large) + network(large.flip(3))) / 2)
    return torch.cat(vectors)


def _compressed(faces: Sequence[Image]) -> list[np.ndarray]:
    """Each face as a video codec would leave it, at some small size."""
    rng, results = np.random.default_rng(0), []
    for face in faces:
        side, quality = int(rng.integers(18, 56)), int(rng.integers(35, 90))
        small = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
        results.append(cv2.resize(decoded(encoded(small, quality)), (SIDE, SIDE)))
    return results


def _spoilt(faces: Tensor, is_small: Tensor) -> Tensor:
    count = len(faces)
    # Landmarks are found less exactly on a small face.
    error = between(0, 1, count) * torch.where(is_small, 1.0, 0.6)
    half = SIDE / 2 * (1 + error * between(-0.14, 0.18, count))
    misaligned = window(
        half * signs(count),
        half * (1 + error * between(-0.06, 0.06, count)),
        error * between(-9, 9, count),
        error * between(-9, 9, count),
        error * between(-0.2, 0.2, count),
        (SIDE, SIDE),
    )
    faces = warp(faces, misaligned, (SIDE, SIDE), "border")
    faces = sometimes(0.6, relight(faces), faces)
    faces = sometimes(0.07, greyscale(faces), faces)
    faces = sometimes(0.1, occlude(faces, faces.roll(1, 0).flip(2), 0.4), faces)
    return resized(degrade(faces, [w / SIDE for w in _WIDTHS], noise=6), _SIZE)
