"""The shipped recipe: for a spoilt view of a made-up person, give what the teacher gives for the
clean one. It reads no identity labels.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reid_plugins import Track
from reid_plugins.training import DEVICE, SHORT_RUN, Session

from .figures import Crowd
from .network import Network
from .teacher import Teacher
from .views import made_up, two_views

STEPS, BATCH = 15_932, 256
_LEARNING_RATE, _TEMPERATURE = 6e-3, 0.07
_FITTING_VIEWS = 2048


def distil(
    teacher: Teacher,
    students: Sequence[Network],
    crowd: Crowd,
    steps: int,
    batch: int,
    checkpoint: Path,
    track: Track,
) -> None:
    """The students share each batch, and so the cost of the teacher. Each needs a new head."""

    def lesson() -> tuple[Tensor, Tensor]:
        clean, spoilt = two_views(made_up(crowd.draw(batch)), blended_share=0.15)
        return spoilt, teacher(clean)

    torch.manual_seed(0)
    rounds = range(min(steps, -(-_FITTING_VIEWS // batch)))
    lessons = [lesson() for _ in track(rounds, "Running the teacher")]
    for student in students:
        student.backbone.unfold_norms(lessons[0][0])
        _fit_head(student, lessons)
    session = Session(
        nn.ModuleList(students),
        checkpoint,
        b"".join(
            each.model.SerializeToString() for each in (teacher, *(s.start for s in students))
        ),
        crowd.fingerprint + f"distilling {steps} {batch}".encode(),
        optimiser=SHORT_RUN,
    )

    def loss(_: np.random.Generator) -> Tensor:
        crops, wanted = lesson()
        return torch.stack([_disagreement(student(crops), wanted) for student in students]).sum()

    # The rate suits the full batch; a smaller one has noisier gradients.
    session.descend(loss, steps, _LEARNING_RATE * min(1, batch / BATCH), track)


@torch.no_grad()
def _fit_head(student: Network, lessons: Sequence[tuple[Tensor, Tensor]]) -> None:
    """By ridge regression, so that the first steps do not undo what the backbone knows."""
    assert student.head is not None
    given = torch.cat([student.features(crops) for crops, _ in lessons])
    wanted = torch.cat([vectors for _, vectors in lessons])
    gram = given.T @ given
    ridge = 0.05 * gram.diag().mean() * torch.eye(len(gram), device=DEVICE)
    fitted = torch.linalg.solve(gram + ridge, given.T @ wanted).T
    student.head.weight.copy_(fitted / fitted.norm(dim=1).mean())
    student.head.bias.zero_()


def _disagreement(vectors: Tensor, wanted: Tensor) -> Tensor:
    """In each vector, and in which others of the batch are nearest to it."""
    ranking = functional.kl_div(
        _neighbours(vectors), _neighbours(wanted), reduction="batchmean", log_target=True
    )
    return 1 - (vectors * wanted).sum(1).mean() + 0.15 * ranking


def _neighbours(vectors: Tensor) -> Tensor:
    not_itself = -9 * torch.eye(len(vectors), device=DEVICE)
    return ((vectors @ vectors.T + not_itself) / _TEMPERATURE).log_softmax(1)
