"""The training loop: identity, triplet, distillation and person losses, with checkpoints."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from .augment import HEIGHT, RECOLOURINGS, Pixels, at_another_site, no_person
from .backbone import Backbone
from .model import EMBEDDING_WIDTH, Network, as_input, pool_stripes

_PEOPLE_A_BATCH, _CROPS_A_PERSON, _NON_PEOPLE_A_BATCH = 12, 4, 3
_CHECKPOINT_STEPS = 200
Progress = Callable[[range, str], Iterable[int]]


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    distillation: float = 4.0
    recoloured_share: float = 0.4
    augmentation: float = 1.0
    seed: int = 0


def train(
    start: onnx.ModelProto,
    crops: Pixels,
    people: NDArray[np.int64],
    scenes: Sequence[Pixels],
    recipe: Recipe,
    checkpoint: Path,
    progress: Progress,
) -> onnx.ModelProto:
    """Train a copy of `start`, which is also the teacher. Carries on from `checkpoint`."""
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network = _student(start, crops, recipe.seed)
    classifier = nn.Linear(EMBEDDING_WIDTH, (people.max() + 1) * len(RECOLOURINGS), bias=False)
    modules = nn.ModuleList([network, classifier]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    matrices = [each for each in modules.parameters() if each.ndim > 1]
    vectors = [each for each in modules.parameters() if each.ndim == 1]
    optimiser = torch.optim.AdamW(
        [{"params": matrices, "weight_decay": 0.02}, {"params": vectors, "weight_decay": 0}],
        fused=True,
    )
    run = hashlib.sha256(start.SerializeToString() + repr(recipe).encode() + people.tobytes())
    run.update(crops.data)
    done, targets = _resume(checkpoint, run.hexdigest(), modules, optimiser)
    if targets is None:
        targets = _teach(start, crops, recipe, device, progress)
    targets = targets.to(device)
    centre = targets[0].float().mean(0)
    by_person = [np.flatnonzero(people == person) for person in np.unique(people)]
    modules.train()
    for step in progress(range(done, recipe.steps), "Training"):
        rng = np.random.default_rng([recipe.seed, step])
        chosen, colours, batch = _batch(crops, by_person, scenes, recipe, rng)
        labels = torch.from_numpy(people[chosen] * len(RECOLOURINGS) + colours).to(device)
        stripes, embeddings, person = network(as_input(batch).to(device))
        count = len(chosen)
        unit = functional.normalize(embeddings[:count])
        wanted = targets[torch.from_numpy(colours), torch.from_numpy(chosen)].float() - centre
        likeness = functional.cosine_similarity(stripes[:count] - centre, wanted)
        logits = 24 * unit @ functional.normalize(classifier.weight).T
        is_person = (torch.arange(len(batch), device=device) < count).float()
        loss = (
            0.5 * functional.cross_entropy(logits, labels, label_smoothing=0.1)
            + _triplet_loss(unit, labels)
            + recipe.distillation * (1 - likeness.mean())
            + functional.binary_cross_entropy_with_logits(person, is_person)
        )
        warm_up = min(1, (step + 1) / min(100, recipe.steps / 10))
        for group in optimiser.param_groups:
            cosine = (1 + math.cos(math.pi * step / recipe.steps)) / 2
            group["lr"] = recipe.learning_rate * warm_up * cosine
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            _save(checkpoint, run.hexdigest(), step + 1, modules, optimiser, targets)
    return network.eval().to_onnx()


def _input_for(model: onnx.ModelProto, crops: Pixels) -> Tensor:
    height, width = (d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim[2:])
    return as_input(np.stack([cv2.resize(crop, (width, height)) for crop in crops]))


def _student(start: onnx.ModelProto, crops: Pixels, seed: int) -> Network:
    sample = crops[np.random.default_rng(seed).permutation(len(crops))[:128]]
    native = _input_for(start, sample)
    backbone = Backbone(start)
    backbone.unfold_norms(native)
    if native.shape[2] > HEIGHT:
        backbone.drop_last_downsampling()
    return Network(backbone, as_input(sample), start)


@torch.no_grad()
def _teach(
    start: onnx.ModelProto, crops: Pixels, recipe: Recipe, device: torch.device, progress: Progress
) -> Tensor:
    """The teacher's stripes for every clean crop, which the student must give for spoilt ones."""
    teacher = Backbone(start).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    orders = RECOLOURINGS if recipe.recoloured_share else RECOLOURINGS[:1]
    batches = []
    for first in progress(range(0, len(crops), 8), "Running the teacher"):
        inputs = (_input_for(start, crops[first : first + 8][..., order]) for order in orders)
        batches.append(torch.stack([pool_stripes(teacher(x.to(device))).half() for x in inputs]))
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


def _save(
    path: Path,
    run: str,
    step: int,
    modules: nn.Module,
    optimiser: torch.optim.Optimizer,
    targets: Tensor,
) -> None:
    tensors = {"targets": targets} | {f"model/{k}": v for k, v in modules.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
    partial = path.with_suffix(".partial")
    packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
    safetensors.torch.save_file(packed, partial, {"run": run, "step": str(step)})
    partial.replace(path)


def _resume(
    path: Path, run: str, modules: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[int, Tensor | None]:
    if not path.exists():
        return 0, None
    with safetensors.safe_open(path, "pt") as saved:
        notes = saved.metadata()
    if notes["run"] != run:
        raise ValueError(f"{path} is the checkpoint of other data or settings: move it away")
    tensors = safetensors.torch.load_file(path)
    modules.load_state_dict({k[6:]: v for k, v in tensors.items() if k.startswith("model/")})
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    for name, tensor in tensors.items():
        if name.startswith("optimiser/"):
            _, index, field = name.split("/")
            parameter = parameters[int(index)]
            # The fused optimiser needs its moments in the parameter's own memory layout.
            like = torch.empty_like(parameter) if tensor.ndim else tensor.to(parameter.device)
            optimiser.state[parameter][field] = like.copy_(tensor)
    return int(notes["step"]), tensors["targets"]
