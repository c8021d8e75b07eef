"""The face finder: whether a window on a head shows a face, and its five landmarks."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reid_face.finder import CLOSE_LOOK, MIRRORED, SIDE
from reid_plugins import Floats, Image, Track
from reid_plugins.training import Session

from .export import export
from .heads import Head, Kind

_DRAWN = 2 * SIDE
STEPS, _BATCH, _LEARNING_RATE = 36_000, 128, 4e-3
_SHARES = {
    Kind.PORTRAIT: 0.56,
    Kind.FACE_IN_A_PHOTO: 0.12,
    Kind.FACE_IN_A_CROP: 0.07,
    Kind.BACK_IN_A_PHOTO: 0.05,
    Kind.BACK_IN_A_CROP: 0.12,
    Kind.SCENERY: 0.08,
}
_TRUST_IN_LANDMARKS = {Kind.PORTRAIT: 1.0, Kind.FACE_IN_A_PHOTO: 0.7, Kind.FACE_IN_A_CROP: 0.2}
_FEATHER = cv2.GaussianBlur(np.pad(np.ones((30, 30), np.float32), 1), (0, 0), 0.6)


class Finder(nn.Module):
    """Gives the log-odds of a face, and five landmarks in the window's pixels."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for given, made, stride in (
            (3, 16, 2),
            (16, 32, 2),
            (32, 32, 1),
            (32, 64, 2),
            (64, 64, 1),
            (64, 96, 2),
        ):
            layers += nn.Conv2d(given, made, 3, stride, 1, bias=False), nn.BatchNorm2d(made)
            layers.append(nn.ReLU())
        self.trunk = nn.Sequential(*layers, nn.Flatten(), nn.Linear(96 * 9, 128), nn.ReLU())
        self.head = nn.Linear(128, 11)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        # Each window is brought to one contrast, so that dark skin and dim light cost little.
        centred = pictures - pictures.mean((1, 2, 3), keepdim=True)
        levelled = centred / (centred.square().mean((1, 2, 3), keepdim=True) + 16).sqrt()
        with torch.autocast(pictures.device.type, torch.bfloat16, self.training):
            features = self.trunk(levelled)
        made = self.head(features.float())
        return made[:, 0], (made[:, 1:].reshape(-1, 5, 2) / 4 + 0.5) * SIDE


def view(head: Head, scenery: Image, rng: np.random.Generator) -> tuple[Image, Floats, float]:
    """The head as a camera might show it; its landmarks there, and its face's side."""
    chances, noise = rng.random(14), rng.normal(size=3)
    # Most are framed as the second look frames them, and the rest as loosely as the first.
    is_close = chances[0] < 0.6
    widths = CLOSE_LOOK * np.exp(0.1 * noise[0]) if is_close else 0.95 * 3.9 ** chances[1]
    astray = (0.07 if is_close else 0.1 * widths) * noise[1:] * head.side
    centre = head.centre + astray
    if head.kind == Kind.SCENERY:
        centre = rng.random(2) * head.picture.shape[1::-1]
    angle, side = (chances[2] - 0.5) * 0.6 * chances[3], -1 if chances[4] < 0.5 else 1
    zoom = _DRAWN / (widths * head.side)
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    linear = np.array([[side * cos, -side * sin], [sin, cos]])
    picture = head.picture
    if head.kind > Kind.PORTRAIT and head.kind != Kind.SCENERY and chances[5] < 0.25:
        # Cut as tightly as the portraits are, or the way they end would give them away.
        start = (head.centre - 0.65 * head.side).astype(int).clip(0, np.flip(picture.shape[:2]) - 2)
        picture = picture[start[1] :, start[0] :][: int(1.3 * head.side), : int(1.3 * head.side)]
    else:
        start = np.zeros(2, int)
    warp = np.column_stack([linear, linear @ (start + 0.5 - centre) + _DRAWN / 2 - 0.5])
    drawn = cv2.warpAffine(picture, warp, (_DRAWN, _DRAWN), borderMode=cv2.BORDER_REPLICATE)
    if picture is not head.picture or head.kind == Kind.PORTRAIT:
        drawn = _before(scenery, drawn, picture.shape, warp) if chances[6] < 0.5 else drawn
    face_pixels = 9 * 5 ** chances[7] ** 1.3
    seen = _spoilt(drawn, min(_DRAWN, round(face_pixels * widths)), chances[8:], rng)
    points = np.zeros((5, 2)) if head.points is None else head.points
    points = ((points - centre) @ linear.T + _DRAWN / 2) * SIDE / _DRAWN
    return seen, points[MIRRORED] if side < 0 else points, SIDE / widths


def _before(scenery: Image, drawn: np.ndarray, shape: tuple[int, ...], warp: Floats) -> np.ndarray:
    """With scenery where the head's own picture ends."""
    onto = warp * (shape[1] / len(_FEATHER), shape[0] / len(_FEATHER), 1)
    cover = cv2.warpAffine(_FEATHER, onto, (_DRAWN, _DRAWN))
    return cv2.blendLinear(drawn, np.ascontiguousarray(scenery), cover, 1 - cover)


def _spoilt(drawn: np.ndarray, pixels: int, chances: Floats, rng: np.random.Generator) -> Image:
    """Shrunk to so many pixels, relit, noisy and compressed; then brought to the network's size."""
    method = cv2.INTER_AREA if chances[0] < 0.8 else cv2.INTER_LINEAR
    small = cv2.resize(drawn, (pixels, pixels), interpolation=method).astype(np.float32)
    saturation = 0 if chances[1] < 0.12 else 0.4 + 0.8 * chances[1]
    gains = np.exp(rng.normal(0, 0.08, (3, 1)) - 1.5 * chances[2] ** 3)
    mixing = gains * (saturation * np.eye(3) + (1 - saturation) / 3)
    small = np.asarray(cv2.transform(small, mixing), np.float32)
    small += rng.standard_normal(small.shape, np.float32) * np.float32(6 * chances[3] ** 3)
    seen = small.clip(0, 255).astype(np.uint8)
    if chances[4] < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(40 + 55 * chances[5])]
        seen = np.asarray(cv2.imdecode(cv2.imencode(".jpg", seen, quality)[1], cv2.IMREAD_COLOR))
    method = cv2.INTER_CUBIC if pixels < 1.5 * SIDE else cv2.INTER_AREA
    return np.asarray(cv2.resize(seen, (SIDE, SIDE), interpolation=method), np.uint8)


def train(heads: Sequence[Head], out: Path, steps: int, track: Track) -> None:
    torch.manual_seed(0)
    finder, kinds = Finder(), np.array([each.kind for each in heads])
    checkpoint = out.with_suffix(".checkpoint")
    session = Session(finder, checkpoint, kinds.tobytes(), str(steps).encode())
    by_kind = [np.flatnonzero(kinds == kind) for kind in _SHARES]

    def loss(rng: np.random.Generator) -> Tensor:
        counts = rng.multinomial(_BATCH, list(_SHARES.values()))
        rows = np.concatenate([rng.choice(*each) for each in zip(by_kind, counts, strict=True)])
        chosen = [heads[row] for row in rows]
        rooms = (heads[row].picture for row in rng.choice(by_kind[Kind.SCENERY], _BATCH))
        views = [
            view(head, room[50 : 50 + _DRAWN, 80 : 80 + _DRAWN], rng)
            for head, room in zip(chosen, rooms, strict=True)
        ]
        trust = [_TRUST_IN_LANDMARKS.get(h.kind, 0) * (h.points is not None) for h in chosen]
        pictures, points, sides, weights, is_face = (
            torch.from_numpy(np.array(each)).to(session.device).float()
            for each in (*zip(*views, strict=True), trust, kinds[rows] <= Kind.FACE_IN_A_CROP)
        )
        logits, guesses = finder(pictures.permute(0, 3, 1, 2))
        misses: Tensor = (guesses - points).norm(dim=2).mean(1) / sides
        found = functional.binary_cross_entropy_with_logits(logits, is_face)
        return found + 20 * (misses * weights).sum() / weights.sum()

    session.descend(loss, steps, _LEARNING_RATE, track)
    export(finder, out, (SIDE, SIDE), ["faces", "points"])
    checkpoint.unlink(missing_ok=True)
