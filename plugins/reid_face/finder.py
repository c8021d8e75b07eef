"""Our own face finder: whether a window on a head shows a face, and its five landmarks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reid_plugins import Floats, Image, Landmarks, batched, open_network

from .alignment import TEMPLATE, Found, moved, sampled, similarity
from .heads import head_in

WEIGHTS = Path(__file__).with_name("weights")
SIDE, CLOSE_LOOK = 48, 1.5
"""The network's window in its pixels; and the second look's, in sides of the face's square."""
MIDDLE, MIRRORED = np.array([0.5, 0.55]), [1, 0, 2, 4, 3]
_FIRST_LOOK, _TIGHT_AND_LOOSE = 2.2, (1.15, 0.6)
# In log-odds. A picture given as a face most likely is one, but half of all heads are turned away.
_WORTH_A_SECOND_LOOK, _IN_A_FACE_PICTURE, IN_A_CROP = -2, 0, 4
_BATCH = 32
_Window = tuple[Image, Floats, float]
"""A picture, and the centre and side of a square in it."""


class Finder:
    def __init__(self) -> None:
        self._session = open_network(WEIGHTS / "finder.onnx")[0]

    def in_crops(self, crops: Sequence[tuple[Image, Landmarks | None]]) -> list[Found | None]:
        heads = ((crop, head_in(crop, joints)) for crop, joints in crops)
        windows = [[(crop, h[0], _FIRST_LOOK * h[1])] if h else [] for crop, h in heads]
        return self._best(windows, IN_A_CROP)

    def in_face_pictures(self, pictures: Sequence[Image]) -> list[Found | None]:
        sizes = [np.array(each.shape[1::-1]) for each in pictures]
        return self._best(
            [
                [(picture, size / 2, share * size.max()) for share in _TIGHT_AND_LOOSE]
                for picture, size in zip(pictures, sizes, strict=True)
            ],
            _IN_A_FACE_PICTURE,
        )

    def _best(self, choices: Sequence[Sequence[_Window]], least_odds: float) -> list[Found | None]:
        """The likeliest of each one's windows, looked at again closely and in a mirror."""
        looks = iter(self._look([window for own in choices for window in own], 1))
        closer = {}
        for index, own in enumerate(choices):
            seen = [next(looks) for _ in own]
            odds, points = max(seen, key=lambda each: each[0], default=(-np.inf, TEMPLATE))
            if odds > _WORTH_A_SECOND_LOOK:
                square = similarity(TEMPLATE, points)
                side = CLOSE_LOOK * float(np.hypot(*square[:, 0]))
                closer[index] = own[0][0], moved(MIDDLE, square), side
        found: list[Found | None] = [None] * len(choices)
        both = (self._look(list(closer.values()), way) for way in (1, -1))
        for index, straight, mirrored in zip(closer, *both, strict=True):
            if (odds := (straight[0] + mirrored[0]) / 2) > least_odds:
                points = (straight[1] + mirrored[1][MIRRORED]) / 2
                found[index] = Found(closer[index][0], points, float(np.tanh(odds / 2)))
        return found

    def _look(self, windows: Sequence[_Window], way: int) -> list[tuple[float, Floats]]:
        """The log-odds of a face, and its landmarks in the picture. A `way` of -1 mirrors."""
        results = []
        for batch in batched(windows, _BATCH):
            zooms = (np.array([way, 1]) * side / SIDE for _, _, side in batch)
            matrices = [
                np.column_stack([np.diag(zoom), centre - zoom * SIDE / 2])
                for zoom, (_, centre, _) in zip(zooms, batch, strict=True)
            ]
            views = [sampled(w[0], m, SIDE, SIDE) for w, m in zip(batch, matrices, strict=True)]
            feed = np.array(views, np.float32).transpose(0, 3, 1, 2)
            odds, points = self._session.run(None, {"pictures": feed})
            results += list(zip(odds.tolist(), map(moved, points, matrices), strict=True))
        return results
