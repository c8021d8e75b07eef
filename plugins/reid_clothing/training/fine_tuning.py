"""Identity and triplet losses on a user's people, while staying near the starting network."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from reid_plugins import Track
from reid_plugins.training import DEVICE, Session, freeze_norms

from .crops import Crops
from .network import Network
from .teacher import Teacher
from .views import two_views

STEPS = 200
_PEOPLE_A_BATCH, _CROPS_A_PERSON = 8, 4
_LEARNING_RATE = 2e-4
_STAYING_NEAR = 4
_TEACHER_BATCH = 16


def fine_tune(
    teacher: Teacher, network: Network, crops: Crops, steps: int, checkpoint: Path, track: Track
) -> None:
    torch.manual_seed(0)
    network.backbone.unfold_norms(two_views(crops.draw(128))[0])
    session = Session(
        network,
        checkpoint,
        teacher.model.SerializeToString(),
        crops.fingerprint + f"fine-tuning {steps}".encode(),
    )
    people = torch.from_numpy(crops.people).to(DEVICE)
    anchors = session.kept("anchors", lambda: _vectors(teacher, crops, track))
    by_person = [np.flatnonzero(crops.people == person) for person in np.unique(crops.people)]
    # Each person's class is where the starting network has them: a new classifier would spend
    # the few steps on finding that.
    centres = functional.normalize(torch.stack([anchors[own].mean(0) for own in by_person]))

    def loss(rng: np.random.Generator) -> Tensor:
        groups = rng.permutation(len(by_person))[:_PEOPLE_A_BATCH]
        chosen = [np.resize(rng.permutation(by_person[g]), _CROPS_A_PERSON) for g in groups]
        # Shuffled, because a crop's place in the batch decides how much it is blurred.
        rows = torch.from_numpy(rng.permutation(np.concatenate(chosen))).to(DEVICE)
        freeze_norms(network)
        vectors: Tensor = network(two_views(crops.figures(rows))[1])
        labels = people[rows]
        identity = functional.cross_entropy(16 * vectors @ centres.T, labels, label_smoothing=0.1)
        drift = 1 - (vectors * anchors[rows]).sum(1).mean()
        return 0.5 * identity + _triplet_loss(vectors, labels) + _STAYING_NEAR * drift

    session.descend(loss, steps, _LEARNING_RATE, track)


def _vectors(teacher: Teacher, crops: Crops, track: Track) -> Tensor:
    firsts = track(range(0, len(crops.pictures), _TEACHER_BATCH), "Running the teacher")
    return torch.cat([teacher(crops.pictures[first : first + _TEACHER_BATCH]) for first in firsts])


def _triplet_loss(vectors: Tensor, labels: Tensor) -> Tensor:
    """Soft-margin loss on each crop's hardest match and hardest non-match."""
    similarity, same = vectors @ vectors.T, labels[:, None] == labels
    worst_match = similarity.masked_fill(~same, 2).amin(1)
    best_other = similarity.masked_fill(same, -2).amax(1)
    return functional.softplus(8 * (best_other - worst_match)).mean()
