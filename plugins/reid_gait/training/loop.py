"""Identity and triplet losses on each strip, over whole walks and single periods of them."""

from collections.abc import Iterable

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from reid_plugins import Abstention, Floats, InputError, Integers, Observation, Training
from reid_plugins.training import Session

from ..cue import SHIPPED, walk_of
from ..cycle import energy_images
from .augment import spoilt
from .model import STRIP_WIDTH, STRIPS, Network, untrained

_PEOPLE_A_BATCH, _WALKS_A_PERSON = 8, 8


def train(task: Training) -> bytes:
    energies, people = _energies(task.observations)
    steps, rate = (12_000, 0.004) if task.from_scratch else (400, 0.0005)
    return bytes(_fit(energies, people, task, task.steps or steps, rate).SerializeToString())


def _energies(observations: Iterable[tuple[int, Observation]]) -> tuple[np.ndarray, Integers]:
    """Walks × 3 × rows × columns × phases: the whole walk, its first period, and its last."""
    energies, people = [], []
    for person, observation in observations:
        found = walk_of(observation) if observation.silhouettes else None
        if found and not isinstance(found, Abstention):
            period = round(found[1].period)
            parts = slice(None), slice(period), slice(-period, None)
            images = np.array([energy_images(*found, part) for part in parts])
            energies.append((images * 255).round().astype(np.uint8).transpose(0, 2, 3, 1))
            people.append(person)
    if len(set(people)) < 2:
        raise InputError("training needs the silhouettes of at least two walking people")
    return np.array(energies), np.unique(people, return_inverse=True)[1]


def _fit(
    energies: np.ndarray, people: Integers, task: Training, steps: int, rate: float
) -> onnx.ModelProto:
    torch.manual_seed(0)
    start = untrained() if task.from_scratch else onnx.load(SHIPPED)
    network = Network(start, _as_input(energies[:: -(-len(energies) // 128), 0] / np.float32(255)))
    classes = nn.Parameter(0.1 * torch.randn(STRIPS, STRIP_WIDTH, int(people.max()) + 1))
    session = Session(
        nn.ModuleList([network, nn.ParameterList([classes])]),
        task.checkpoint,
        start.SerializeToString() + repr((steps, rate)).encode() + people.tobytes(),
        energies.data,
    )
    by_person = [np.flatnonzero(people == person) for person in np.unique(people)]

    def loss(rng: np.random.Generator) -> Tensor:
        groups = rng.permutation(len(by_person))[:_PEOPLE_A_BATCH]
        chosen = np.concatenate([rng.choice(by_person[g], _WALKS_A_PERSON) for g in groups])
        clean = energies[chosen, rng.choice(3, len(chosen), p=(0.5, 0.25, 0.25))] / np.float32(255)
        batch = _as_input(np.array([spoilt(each, rng) for each in clean])).to(session.device)
        labels = torch.from_numpy(people[chosen]).to(session.device)
        strips = functional.normalize(network(batch), dim=2).transpose(0, 1)
        logits = 12 * strips @ functional.normalize(classes, dim=1)
        identity = functional.cross_entropy(
            logits.flatten(0, 1), labels.repeat(STRIPS), label_smoothing=0.1
        )
        return 0.1 * identity + _triplet_loss(strips, len(groups))

    session.descend(loss, steps, rate, task.track)
    return network.to_onnx()


def _as_input(energies: Floats) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(energies)).permute(0, 3, 1, 2)


def _triplet_loss(strips: Tensor, people: int) -> Tensor:
    """For each strip, the mean over the triplets that break the margin."""
    distances = (2 - 2 * strips @ strips.mT).clamp_min(1e-6).sqrt()
    owners = torch.arange(people, device=strips.device).repeat_interleave(_WALKS_A_PERSON)
    same = owners[:, None] == owners
    matches = distances[:, same].reshape(STRIPS, len(owners), -1, 1)
    others = distances[:, ~same].reshape(STRIPS, len(owners), 1, -1)
    excess = (0.2 + matches - others).relu().flatten(1)
    return (excess.sum(1) / excess.count_nonzero(1).clamp_min(1)).mean()
