"""Line charts, as the coordinates that the page draws in SVG."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.arrays import Floats

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 520, 10, 270


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]
    scale: Callable[[Floats], Floats] = np.asarray
    is_share: bool = True

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        ends = np.array([self.ticks[0], self.ticks[-1]], float)
        return np.asarray(
            np.interp(
                self.scale(np.clip(np.asarray(values), *ends)), self.scale(ends), (start, end)
            )
        )

    def marks(self, start: float, end: float) -> list[tuple[str, float]]:
        texts = (f"{100 * tick:g}%" if self.is_share else f"{tick:g}" for tick in self.ticks)
        return list(zip(texts, self.place(self.ticks, start, end).round(1), strict=True))


def chart(
    title: str, x: Axis, y: Axis, lines: Mapping[str, tuple[ArrayLike, ArrayLike]]
) -> dict[str, object]:
    def points(across: ArrayLike, up: ArrayLike) -> str:
        pairs = zip(x.place(across, _LEFT, _RIGHT), y.place(up, _BOTTOM, _TOP), strict=True)
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in pairs)

    return {
        "title": title,
        "x": {"label": x.label, "marks": x.marks(_LEFT, _RIGHT)},
        "y": {"label": y.label, "marks": y.marks(_BOTTOM, _TOP)},
        "lines": {name: points(*line) for name, line in lines.items()},
    }
