"""Photos with the boxes of their people: the set's own where it has them."""

from pathlib import Path

import numpy as np

from reid_plugins import Track

from ..packs import decoded, encoded, found, read_each, scaled, write_pack
from ..scenes import SIDE, with_guesses
from . import coco
from .box_teacher import BoxTeacher

_UNLABELLED, _LSPET = "mini/*/*.jpg", "lsp/images/*.jpg"
_LONGEST_SIDES = {coco.PHOTOS: SIDE, _UNLABELLED: SIDE, "ccp/photos/*.jpg": 400, _LSPET: 256}
_LEAST_SCORE, _SURE_SCORE = 0.4, 0.92


def pack(raw: Path, detr: str, out: Path, track: Track) -> None:
    paths, teacher = _chosen(raw), BoxTeacher(detr)
    pictures, boxes, labelled = [], [], []
    for path, photo in read_each(paths, track):
        side = next(side for pattern, side in _LONGEST_SIDES.items() if path.match(pattern))
        pictures.append(encoded(scaled(photo, min(1, side / max(photo.shape[:2]))), quality=72))
        small = decoded(pictures[-1])
        own = coco.boxes_of(path, small) if path.match(coco.PHOTOS) else np.zeros((0, 4))
        # Where people were labelled, a box that only the teacher sees is never taken for sure.
        sure = np.inf if len(own) else _SURE_SCORE
        boxes.append(with_guesses(own, *teacher(small), _LEAST_SCORE, sure))
        labelled.append(len(own) > 0)
    write_pack(out, {"pictures": pictures}, boxes=np.array(boxes), labelled=labelled)


def _chosen(raw: Path) -> list[Path]:
    """A third of LSPET, and no photo of COCO twice."""
    lspet, labelled = sorted(raw.glob(_LSPET)), {path.stem for path in raw.glob(coco.PHOTOS)}
    skipped = set(lspet) - set(lspet[::3])
    skipped |= {path for path in raw.glob(_UNLABELLED) if path.stem in labelled}
    return [path for path in found(raw, *_LONGEST_SIDES) if path not in skipped]
