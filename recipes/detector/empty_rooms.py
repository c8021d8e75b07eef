"""The detector's second stage, short enough for a CPU, teaches it that furniture is nobody.

It adds dim light, and photos that hold no person, drawn more often the more they fool it.
"""

import hashlib
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from reid_clothing.training.augment import between, greyscale, per_picture, sometimes
from reid_plugins import InputError
from reid_plugins.training import DEVICE, freeze_norms

from .. import scenes
from ..job import Job
from ..packs import Pack, found, read_each, scaled
from ..people import People
from ..scenes import PERSON, Scenes, with_guesses
from .loss import detection_loss
from .network import Network
from .training import FIRST_STAGE, export_detector
from .views import SIDE, Views

STEPS, BATCH = 2_033, 8
# Of Office, the parts `dslr` and `webcam`; its third part shows goods on white.
_ROOMS = "houses/*/*.jpg", "office/[dw]*/*/*.jpg"
_ROOMS_A_SCENE = 1.2


def train(job: Job, raw: Path) -> None:
    network, start = _first_stage(job)
    people, pack = People(job.packs), Pack(job.packs / "scenes.npz")
    mixed = _scenes_and_rooms(network, pack, raw, job)
    views = Views(mixed, people)

    def loss() -> Tensor:
        freeze_norms(network)
        pictures, true = views(job.batch)
        return detection_loss(network, sometimes(0.3, _dimmed(pictures), pictures), true)

    data = start + pack.fingerprint + people.fingerprint + mixed.sizes.cpu().numpy().tobytes()
    job.descend(network, loss, data, 6e-5, weight_decay=0, new_layers=network.pyramid)
    export_detector(network, job)


def _first_stage(job: Job) -> tuple[Network, bytes]:
    """The network, and a fingerprint of it."""
    if not (path := job.out / FIRST_STAGE).is_file():
        raise InputError(f"{path}: no such file; `detector` writes it")
    network, file = Network(job.intel), path.read_bytes()
    # Only to make the layers that the saved weights then fill.
    network.trunk.unfold_norms(between(0, 255, 2, 3, 64, 64))
    try:
        network.load_state_dict(safetensors.torch.load(file))
    except (RuntimeError, safetensors.SafetensorError):
        raise InputError(f"{path}: not the weights of this detector") from None
    return network.eval(), hashlib.sha256(file).digest()


@torch.no_grad()
def _scenes_and_rooms(network: Network, pack: Pack, raw: Path, job: Job) -> Scenes:
    """The scenes that have boxes of their own, and then the rooms."""
    is_labelled = pack.labels("labelled")
    if not is_labelled.any():
        raise InputError(f"{job.packs / 'scenes.npz'}: holds none of COCO's labelled photos")
    photos = [each for each, kept in zip(pack.pictures(), is_labelled, strict=True) if kept]
    count = len(photos)
    for _, room in read_each(found(raw, *_ROOMS), job.track):
        photos.append(scaled(room, (scenes.SIDE - 1) / max(room.shape[:2])))
    boxes = torch.zeros(len(photos), scenes.MOST_BOXES, 5, device=DEVICE)
    boxes[:count] = pack.labels("boxes")[is_labelled]
    weights = torch.ones(len(photos), device=DEVICE)
    mixed = Scenes(photos, boxes, weights)
    for index in job.track(range(len(photos)), "Finding what fools it"):
        small = functional.interpolate(mixed.pictures[index, None].float(), SIDE, mode="area")
        guesses, scores = (each[0].cpu().numpy() for each in network(small))
        if index < count:
            # What it finds beyond the labels is most often a person, so it is not punished.
            own = boxes[index, boxes[index, :, 4] == PERSON, :4].cpu().numpy()
            rows = with_guesses(own, guesses * scenes.SIDE / SIDE, scores, least=0.5)
            boxes[index] = torch.from_numpy(rows)
        else:
            weights[index] = 0.01 + float(scores.max()) ** 2
    weights[count:] *= _ROOMS_A_SCENE * count / weights[count:].sum()
    return mixed


def _dimmed(pictures: Tensor) -> Tensor:
    faded = torch.lerp(greyscale(pictures), pictures, per_picture(0.2, 1, pictures))
    dark = (faded.clamp(0, 255) / 255).pow(per_picture(1, 2.5, pictures))
    return 255 * dark * per_picture(0.35, 0.9, pictures) + per_picture(0, 25, pictures)
