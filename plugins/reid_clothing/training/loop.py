"""Identity, triplet, distillation and person losses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from reid_plugins import ConfigError, InputError, Observation, Track, Training, open_network
from reid_plugins.training import Backbone, Session

from ..embedder import SHIPPED
from .augment import HEIGHT, RECOLOURINGS, Pixels, at_another_site, no_person, to_network_size
from .model import EMBEDDING_WIDTH, Network, as_input, pool_stripes
from .scenery import scenes_in

_PEOPLE_A_BATCH, _CROPS_A_PERSON, _NON_PEOPLE_A_BATCH = 12, 4, 3


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    distillation: float
    recoloured_share: float
    augmentation: float


_SHIPPED = Recipe(12_000, 0.003, distillation=8, recoloured_share=0.35, augmentation=0.85)
_FINE_TUNING = Recipe(400, 0.0006, distillation=2, recoloured_share=0, augmentation=0.5)


def train(task: Training) -> bytes:
    """Trains a copy of the teacher, which for fine-tuning is the shipped network itself."""
    if task.from_scratch and not task.teacher:
        raise ConfigError("give the network to start from with --teacher, such as OSNet x0.25")
    start = onnx.load_from_string(open_network(task.teacher or SHIPPED)[1])
    recipe = _SHIPPED if task.from_scratch else _FINE_TUNING
    recipe = replace(recipe, steps=task.steps or recipe.steps)
    scenes = scenes_in(task.scenery) if task.scenery else []
    crops, people = _crops(task.observations)
    torch.manual_seed(0)
    network = _student(start, crops)
    classifier = nn.Linear(EMBEDDING_WIDTH, (people.max() + 1) * len(RECOLOURINGS), bias=False)
    session = Session(
        nn.ModuleList([network, classifier]),
        task.checkpoint,
        start.SerializeToString() + repr(recipe).encode() + people.tobytes(),
        crops.data,
    )
    targets = session.kept("targets", lambda: _teach(start, crops, recipe, session, task.track))
    centre = targets[0].float().mean(0)
    by_person = [np.flatnonzero(people == person) for person in np.unique(people)]

    def loss(rng: np.random.Generator) -> Tensor:
        chosen, colours, batch = _batch(crops, by_person, scenes, recipe, rng)
        labels = torch.from_numpy(people[chosen] * len(RECOLOURINGS) + colours).to(session.device)
        stripes, embeddings, person = network(as_input(batch).to(session.device))
        count = len(chosen)
        unit = functional.normalize(embeddings[:count])
        wanted = targets[torch.from_numpy(colours), torch.from_numpy(chosen)].float() - centre
        likeness = functional.cosine_similarity(stripes[:count] - centre, wanted)
        logits = 24 * unit @ functional.normalize(classifier.weight).T
        is_person = (torch.arange(len(batch), device=session.device) < count).float()
        return (
            0.5 * functional.cross_entropy(logits, labels, label_smoothing=0.1)
            + _triplet_loss(unit, labels)
            + recipe.distillation * (1 - likeness.mean())
            + functional.binary_cross_entropy_with_logits(person, is_person)
        )

    session.descend(loss, recipe.steps, recipe.learning_rate, task.track)
    if task.from_scratch:
        network.rebalance(_spoilt_stripes(network, crops, session.device))
    return bytes(network.to_onnx().SerializeToString())


@torch.no_grad()
def _spoilt_stripes(network: Network, crops: Pixels, device: torch.device) -> Tensor:
    rng, parts = np.random.default_rng(0), []
    for pairs in rng.integers(len(crops), size=(100, 40, 2)):
        batch = [at_another_site(crops[a], crops[b], _SHIPPED.augmentation, rng) for a, b in pairs]
        parts.append(network.eval()(as_input(np.stack(batch)).to(device))[0])
    return torch.cat(parts)


def _crops(observations: Iterable[tuple[int, Observation]]) -> tuple[Pixels, NDArray[np.int64]]:
    pairs = [(to_network_size(c), person) for person, each in observations for c in each.crops]
    if len({person for _, person in pairs}) < 2:
        raise InputError("training needs crops of at least two people")
    crops, people = zip(*pairs, strict=True)
    return np.stack(crops), np.unique(people, return_inverse=True)[1]


def _input_for(model: onnx.ModelProto, crops: Pixels) -> Tensor:
    height, width = (d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim[2:])
    return as_input(np.stack([cv2.resize(crop, (width, height)) for crop in crops]))


def _student(start: onnx.ModelProto, crops: Pixels) -> Network:
    sample = crops[np.random.default_rng(0).permutation(len(crops))[:128]]
    native = _input_for(start, sample)
    backbone = Backbone(start)
    backbone.unfold_norms(native)
    if native.shape[2] > HEIGHT:
        backbone.drop_last_downsampling()
    return Network(backbone, as_input(sample), start)


@torch.no_grad()
def _teach(
    start: onnx.ModelProto, crops: Pixels, recipe: Recipe, session: Session, track: Track
) -> Tensor:
    """The teacher's stripes for every clean crop, which the student must give for spoilt ones."""
    teacher = session.placed(Backbone(start))
    orders = RECOLOURINGS if recipe.recoloured_share else RECOLOURINGS[:1]
    batches = []
    for first in track(range(0, len(crops), 8), "Running the teacher"):
        inputs = (_input_for(start, crops[first : first + 8][..., order]) for order in orders)
        batches.append(
            torch.stack([pool_stripes(teacher(x.to(session.device))).half() for x in inputs])
        )
    return torch.cat(batches, dim=1)


def _batch(
    crops: Pixels,
    by_person: Sequence[NDArray[np.intp]],
    scenes: Sequence[Pixels],
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[NDArray[np.intp], NDArray[np.int64], Pixels]:
    sizes = np.sqrt([len(own) for own in by_person])
    count = min(_PEOPLE_A_BATCH, len(by_person))
    groups = [by_person[i] for i in rng.choice(len(sizes), count, False, sizes / sizes.sum())]
    chosen = np.concatenate([np.resize(rng.permutation(own), _CROPS_A_PERSON) for own in groups])
    # One recolouring for the batch, or odd skin and pavement would give the answer away.
    colour = rng.integers(1, len(RECOLOURINGS)) if rng.random() < recipe.recoloured_share else 0
    order = RECOLOURINGS[colour]
    own, others = (
        np.ascontiguousarray(crops[rows][..., order])
        for rows in (chosen, rng.integers(len(crops), size=len(chosen)))
    )
    images = [
        at_another_site(crop, other, recipe.augmentation, rng)
        for crop, other in zip(own, others, strict=True)
    ]
    images += [no_person(other, scenes, rng) for other in others[:_NON_PEOPLE_A_BATCH]]
    return chosen, np.full(len(chosen), colour), np.stack(images)


def _triplet_loss(unit: Tensor, labels: Tensor) -> Tensor:
    """Soft-margin loss on each crop's hardest match and hardest non-match."""
    similarity, same = unit @ unit.T, labels[:, None] == labels
    worst_match = similarity.masked_fill(~same, 2).amin(1)
    best_other = similarity.masked_fill(same, -2).amax(1)
    return functional.softplus(8 * (best_other - worst_match)).mean()
