"""Skin, face and clothes: colours (0 to 1) as functions of the place on a part of the body."""

import colorsys
from collections.abc import Callable

import numpy as np

from reid_plugins import Floats

Paint = Callable[[Floats], Floats]
_SKINS = np.array([[0.96, 0.79, 0.68], [0.85, 0.63, 0.48], [0.62, 0.42, 0.3], [0.42, 0.28, 0.2]])
_HAIRS = np.array([[0.1, 0.08, 0.07], [0.3, 0.18, 0.1], [0.72, 0.55, 0.28], [0.5, 0.22, 0.1]])
_TROUSERS = np.array(
    [
        [0.16, 0.22, 0.38],
        [0.14, 0.14, 0.16],
        [0.68, 0.6, 0.45],
        [0.45, 0.47, 0.5],
        [0.3, 0.45, 0.62],
    ]
)


def plain(colour: Floats) -> Paint:
    return lambda places: np.broadcast_to(colour, places.shape)


class Looks:
    def __init__(self, person: int, outfit: int, uniform: bool = False) -> None:
        own, dress = np.random.default_rng([2, person]), np.random.default_rng([3, person, outfit])
        self._skin = _SKINS[own.integers(len(_SKINS))] * own.uniform(0.94, 1.04, 3)
        self._hair = _HAIRS[own.integers(len(_HAIRS))]
        self._features = own.uniform(-1, 1, 9)
        # Golden-ratio steps keep any few walkers, and one's outfits, far apart in hue.
        hue = (0.618 * person + 0.41 * outfit) % 1
        self._top = np.array(colorsys.hsv_to_rgb(hue, *dress.uniform((0.5, 0.55), (0.85, 0.92))))
        self._trim = np.full(3, 0.93) if dress.random() < 0.6 else self._top * 0.35
        self._pattern = int(dress.integers(4))
        self.skin, self.sleeve = plain(self._skin), plain(self._top)
        self.forearm = self.skin if dress.random() < 0.4 else self.sleeve
        self.trousers = plain(_TROUSERS[(person + 2 * outfit) % len(_TROUSERS)])
        self.shoes = plain(
            np.array(colorsys.hsv_to_rgb(*dress.uniform((0, 0, 0.15), (1, 0.7, 0.95))))
        )
        if uniform:
            self._top, self._pattern = np.array([0.2, 0.3, 0.55]), 0
            self.sleeve = self.forearm = self.trousers = plain(self._top)

    def top(self, places: Floats) -> Floats:
        across, up, _ = places.T
        trimmed = (up > 9, np.sin(26 * up) > 0.35, abs(up - 0.66) < 0.11, abs(across) < 0.2)
        return np.where(trimmed[self._pattern][:, None], self._trim, self._top)

    def head(self, places: Floats) -> Floats:
        x, y, z = places.T
        apart, eyes, brows, mouth, lips, fringe, long, beard, nose = self._features
        colours = np.tile(self._skin, (len(x), 1))

        def mark(colour: Floats, at: tuple[float, float], size: tuple[float, float]) -> None:
            distance = np.hypot((abs(x) - at[0]) / size[0], (y - at[1]) / size[1])
            cover = ((1.3 - distance) / 0.6).clip(0, 1) * (z > 0)
            colours[:] += (colour - colours) * cover[:, None]

        eye = 0.39 + 0.06 * apart, 0.04 + 0.06 * eyes
        if beard > 0.5:
            mark((self._hair + self._skin) / 2.3, (0, -0.8), (0.7, 0.42))
        mark(self._skin * 0.78, eye, (0.28, 0.14))
        mark(np.full(3, 0.92), eye, (0.17, 0.055))
        mark(self._hair * 0.4, eye, (0.085, 0.062))
        mark(self._hair * 0.8, (eye[0], eye[1] + 0.19 + 0.03 * brows), (0.25, 0.045))
        mark(self._skin * 0.62, (0.1, -0.29 + 0.04 * nose), (0.12, 0.045))
        mark(
            self._skin * (0.75, 0.42, 0.45), (0, -0.54 + 0.05 * mouth), (0.32 + 0.07 * lips, 0.065)
        )
        hairline = np.interp(z, (-0.4, 0.1, 0.55), (-0.55 - 0.3 * long, -0.1, 0.53 + 0.1 * fringe))
        return np.where((y > hairline)[:, None], self._hair, colours)
