"""Bags of small regions."""

from typing import Literal

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from reid_plugins import Floats, Integers, unit_rows

from ..interfaces import HEIGHT, WIDTH, Feature, Person
from .colour import joint_codes
from .texture import binary_codes, ternary_codes

_PATCH = 10


class _Bag(Feature):
    slots: int = Field(16, ge=1, le=128)
    """The most items in a part."""
    is_bag = True

    def items(self, person: Person) -> tuple[Floats, Floats]:
        """Their places as (column, row), and their numbers; the best first."""
        raise NotImplementedError

    def __call__(self, person: Person, parts: Floats) -> Floats:
        places, numbers = self.items(person)
        columns, rows = places.clip(0, (WIDTH - 1, HEIGHT - 1)).astype(int).T
        bags = np.zeros((len(parts), self.slots, 3 + numbers.shape[1]), np.float32)
        for bag, part in zip(bags, parts, strict=True):
            weights = part[rows, columns]
            own = np.flatnonzero(weights > 0.25 * part.max())[: self.slots]
            bag[: len(own)] = np.column_stack(
                [weights[own] / max(weights[own].sum(), 1e-9), places[own], numbers[own]]
            )
        return bags


def _grid(step: int) -> Floats:
    """In a fixed shuffle, so that the first few of a part are spread over it."""
    places = np.mgrid[step : WIDTH - 4 : step, step : HEIGHT - 4 : step].reshape(2, -1).T
    return np.random.default_rng(0).permutation(places).astype(np.float32)


def _scattered(count: int) -> Floats:
    return np.random.default_rng(0).uniform(
        _PATCH / 2, np.subtract((WIDTH, HEIGHT), _PATCH / 2), (count, 2)
    )


def _windows(
    values: np.ndarray, places: Floats, rows: int = _PATCH, columns: int = _PATCH
) -> np.ndarray:
    views = sliding_window_view(values, (rows, columns))
    left, top = (
        (places - (columns / 2, rows / 2)).clip(0, np.array(views.shape[1::-1]) - 1).astype(int).T
    )
    return np.asarray(views[top, left])


def _counts(codes: Integers, bins: int) -> Floats:
    """A histogram of each of the first axis's windows."""
    flat = (
        codes.reshape(len(codes), int(np.prod(codes.shape[1:])))
        + bins * np.arange(len(codes))[:, None]
    )
    return np.bincount(flat.ravel(), minlength=bins * len(codes)).reshape(-1, bins).astype("f")


class Sift(_Bag):
    dense: bool = False

    def items(self, person: Person) -> tuple[Floats, Floats]:
        sift = cv2.SIFT.create(contrastThreshold=0.02)
        if self.dense:
            points = [cv2.KeyPoint(x, y, 4, 0) for x, y in _grid(8).tolist()]
        else:
            points = sorted(
                sift.detect(person.grey), key=lambda each: (-each.response, each.pt, each.angle)
            )
        kept, numbers = sift.compute(person.grey, points)
        places = np.reshape([each.pt for each in kept], (-1, 2))
        return places, unit_rows(np.sqrt(numbers if kept else np.zeros((0, 128))))


class Mscr(_Bag):
    """Maximally stable colour regions: colour and height, and a little of area and shape."""

    def items(self, person: Person) -> tuple[Floats, Floats]:
        # OpenCV's own settings find next to nothing in a crop this small.
        finder = cv2.MSER.create(
            min_area=12,
            max_area=2500,
            min_diversity=0,
            max_evolution=1000,
            area_threshold=1.05,
            min_margin=0.0002,
            edge_blur_size=3,
        )
        colours, rows = person.colours("lab"), []
        for pixels in sorted(finder.detectRegions(person.image)[0], key=len, reverse=True)[:150]:
            points = np.asarray(pixels)
            centre, colour = points.mean(axis=0), colours[points[:, 1], points[:, 0]].mean(axis=0)
            shape = np.cov(points.T).ravel()[[0, 1, 3]]
            size = np.log(len(points)) / 40, *(np.sign(shape) * abs(shape) ** 0.5 / 200)
            rows.append([*centre, *(colour / (200, 50, 50)), centre[1] / 80, *size])
        table = np.reshape(rows, (-1, 10))
        return table[:, :2], table[:, 2:]


class Rhsp(_Bag):
    """Recurrent highly structured patches, as their local binary patterns and their colours."""

    slots: int = Field(6, ge=1, le=128)

    def items(self, person: Person) -> tuple[Floats, Floats]:
        from scipy.stats import entropy

        places, grey = _scattered(90), person.grey
        disorder = sum(
            entropy(_counts(_windows(person.raw[..., c] >> 4, places), 16), axis=1)
            for c in range(3)
        )
        places = places[np.argsort(-disorder, kind="stable")[: min(45, np.sum(disorder > 2))]]
        recurrence = np.zeros(len(places))
        for index, (patch, around) in enumerate(
            zip(_windows(grey, places), _windows(grey, places, 26, 26), strict=True)
        ):
            likeness = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
            # A pattern on cloth still finds itself when the cloth turns a little.
            turn = cv2.getRotationMatrix2D((_PATCH / 2 - 0.5,) * 2, 10, 1)
            tilted = cv2.warpAffine(patch, turn, patch.shape, borderMode=cv2.BORDER_REFLECT)
            if cv2.matchTemplate(around, tilted, cv2.TM_CCOEFF_NORMED).max() > 0.5:
                recurrence[index] = (likeness > 0.6).sum()
        places = places[np.argsort(-recurrence, kind="stable")[: (recurrence > 3).sum()]]
        numbers = _described(person, places, _PATCH, _PATCH)
        # The most recurrent of each cluster stands for it.
        is_repeat = np.tril(numbers @ numbers.T > 0.93, -1).any(axis=1)
        return places[~is_repeat], numbers[~is_repeat]


def _described(person: Person, places: Floats, rows: int, columns: int) -> Floats:
    hsv = person.colours("hsv")
    channels = [(hsv[..., c].astype(np.intp) * n >> 8, n) for c, n in enumerate((16, 8, 4))]
    counts = [
        _counts(_windows(codes, places, rows, columns), n)
        for codes, n in (*channels, (binary_codes(person), 10))
    ]
    return unit_rows(np.sqrt(np.hstack(counts)))


class Patches(_Bag):
    """Each as its HSV histograms, its local binary patterns, and its height."""

    sampling: Literal["grid", "random", "strips"] = "grid"

    def items(self, person: Person) -> tuple[Floats, Floats]:
        places, size = _grid(6) if self.sampling == "grid" else _scattered(300), (_PATCH, _PATCH)
        if self.sampling == "strips":
            places, size = (
                np.mgrid[WIDTH / 2 : WIDTH : WIDTH, 4:HEIGHT:8].reshape(2, -1).T,
                (8, WIDTH // 2),
            )
        return places, np.hstack([_described(person, places, *size), places[:, 1:] / 100])


class MaxOccurrence(Feature):
    """LOMO: each bin's highest count along every row of windows, at three scales; no parts."""

    of: Literal["colours", "patterns"] = "colours"

    def __call__(self, person: Person, parts: Floats) -> Floats:
        picture: np.ndarray = person.image if self.of == "colours" else person.grey
        rows = []
        for _ in range(3):
            if self.of == "colours":
                coded = [
                    (joint_codes(cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL), (8, 8, 8)), 512)
                ]
            else:
                coded = [(ternary_codes(picture, reach, 230), 81) for reach in (3, 5)]
            for codes, bins in coded:
                views = sliding_window_view(codes, (_PATCH, _PATCH))[:: _PATCH // 2, :: _PATCH // 2]
                counts = _counts(views.reshape(-1, _PATCH**2), bins).reshape(*views.shape[:2], bins)
                rows.append(counts.max(axis=1).ravel())
            picture = cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA)
        return unit_rows(np.log1p(np.concatenate(rows)))[None]
