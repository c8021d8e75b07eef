"""The detector's first stage."""

import safetensors.torch
import torch

from reid_plugins import replacing

from ..export import export
from ..job import Job
from ..packs import Pack
from ..people import People
from ..scenes import Scenes
from .loss import detection_loss
from .network import Network
from .views import SIDE, Views

STEPS, BATCH = 10_829, 64
FIRST_STAGE = "detector.safetensors"
"""The weights with their batch normalisation, which the second stage needs and export loses."""


def train(job: Job) -> None:
    torch.manual_seed(0)
    network, people, pack = Network(job.intel), People(job.packs), Pack(job.packs / "scenes.npz")
    weights = 1 + 2.0 * pack.labels("labelled")
    views = Views(Scenes(pack.pictures(), pack.labels("boxes"), weights), people)
    network.trunk.unfold_norms(views(job.batch)[0])
    job.descend(
        network,
        lambda: detection_loss(network, *views(job.batch)),
        pack.fingerprint + people.fingerprint,
        learning_rate=1.2e-3,
        weight_decay=0.05,
        new_layers=network.pyramid,
    )
    with replacing(job.out / FIRST_STAGE) as partial:
        tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        safetensors.torch.save_file(tensors, partial)
    export_detector(network, job)


def export_detector(network: Network, job: Job) -> None:
    export(network, job.out / "detector.onnx", (SIDE, SIDE), ["boxes", "scores"], any_size=True)
