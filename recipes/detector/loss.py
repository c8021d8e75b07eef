"""Task-aligned assignment (Feng et al. 2021): each person takes the ten cells that both find and
fit them best.
"""

import torch
from torch import Tensor
from torch.nn import functional

from .boxes import generalised_iou, iou
from .network import Network

_CELLS_A_PERSON = 10


def detection_loss(network: Network, pictures: Tensor, true: Tensor) -> Tensor:
    boxes, logits, centres = network.cells(pictures)
    wanted_boxes, wanted_scores, is_counted = _assign(boxes, logits.sigmoid(), centres, true)
    finding = functional.binary_cross_entropy_with_logits(logits, wanted_scores, reduction="none")
    fitting = 1 - generalised_iou(boxes, wanted_boxes)
    total = (finding * is_counted).sum() + 4 * (fitting * wanted_scores).sum()
    return total / wanted_scores.sum().clamp(min=1)


@torch.no_grad()
def _assign(
    boxes: Tensor, scores: Tensor, centres: Tensor, true: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell its box and score, and whether it counts: one on an unsure box does not."""
    corners, kinds = true[:, :, None, :4], true[..., 4:]
    fits = iou(corners, boxes[:, None])  # pictures × true boxes × cells
    is_inside = ((centres > corners[..., :2] - 2) & (centres < corners[..., 2:] + 2)).all(3)
    is_candidate = is_inside & (kinds > 0)
    merit = scores[:, None].sqrt() * fits**6 * is_candidate
    is_taken = is_candidate & (merit >= merit.topk(_CELLS_A_PERSON, 2).values[..., -1:])
    owners = (fits * is_taken).argmax(1)
    merit = merit * is_taken * functional.one_hot(owners, true.shape[1]).transpose(1, 2)
    best_fit = (fits * is_taken).amax(2, keepdim=True)
    return (
        true[..., :4].gather(1, owners[..., None].expand(-1, -1, 4)),
        (merit / (merit.amax(2, keepdim=True) + 1e-12) * best_fit).amax(1),
        is_taken.any(1) | ((fits * (kinds < 0)).amax(1) < 0.3),
    )
