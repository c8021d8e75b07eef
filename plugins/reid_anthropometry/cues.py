"""The two cues on skeletons. Both keep raw measures, and compare them through a population."""

import copy
import zlib
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from reid_plugins import (
    Abstention,
    Calibration,
    Cue,
    Floats,
    Image,
    Integers,
    Observation,
    Options,
    Scores,
    Template,
    Templates,
)

from . import body, priors, surface, walking
from .population import Population, Traits, compare_traits
from .pose import with_true_sides

_MEASURED_FAMILY, _NO_FAMILY = zlib.crc32(b"kinect-v1") >> 9, 0


class MeasureOptions(Options):
    statistics: Literal["shipped", "generic"] = Field(
        "shipped", description="shipped (from Kinect v1 walkers), or generic (from no data set)"
    )


def packed(values: Floats, errors: Floats, family: str | None) -> Template:
    """Values, errors and the tracker's family in one row; an error of zero marks a gap."""
    known = np.isfinite(values)
    # Small enough to be exact in a float32.
    code = zlib.crc32(family.encode()) >> 9 if family else _NO_FAMILY
    return Template(np.r_[np.where(known, values, 0), np.where(known, errors, 0), code])


def unpacked(templates: Templates) -> tuple[Floats, Floats, Integers]:
    values, errors = np.split(templates.data[:, :-1].astype(np.float64), 2, axis=1)
    return np.where(errors > 0, values, np.nan), errors, templates.data[:, -1].astype(int)


class _Measures(Cue):
    options_model = MeasureOptions
    options: MeasureOptions
    thread_safe = True
    name: ClassVar[str]
    names: ClassVar[tuple[str, ...]]
    generic: ClassVar[Callable[[], Population]]
    full_evidence: ClassVar[float]
    """The evidence to expect of a match between two whole walks."""
    familyless: ClassVar[tuple[str, ...]] = ()
    """The measures that owe nothing to a tracker's joints."""

    def __init__(self, options: MeasureOptions | None = None) -> None:
        super().__init__(options)
        self.calibration = Calibration.shipped(priors.WEIGHTS, self.name)
        self._fitted: dict[int, Population] = {}
        self._traits: WeakKeyDictionary[Templates, dict[tuple[int, bool], Traits]] = (
            WeakKeyDictionary()
        )

    def fingerprint(self) -> str:
        return ""

    def fit(self, templates: Templates, people: Integers) -> Self:
        values, errors, families = unpacked(templates)
        fitted = copy.copy(self)
        fitted._fitted, fitted._traits = {}, WeakKeyDictionary()
        same_measure = np.array(self.names)[:, None] == self.names
        for family in map(int, set(families)):
            own = families == family
            firsts = values[own][np.unique(people[own], return_index=True)[1]]
            is_known = (
                family in (_MEASURED_FAMILY, _NO_FAMILY) and self.options.statistics == "shipped"
            )
            shifted = self._prior(family).shifted_to(firsts, same_measure, 0.5 if is_known else 9)
            shifted = shifted if is_known else shifted.steadied(values[own], people[own])
            fitted._fitted[family] = shifted.refitted(values[own], errors[own], people[own])
        return fitted

    def compare(self, probes: Templates, gallery: Templates) -> Scores:
        values, support = np.full((2, len(probes), len(gallery)), np.nan, np.float32)
        ours, theirs = (each.data[:, -1].astype(int) for each in (probes, gallery))
        for own, other in ((a, b) for a in set(ours) for b in set(theirs)):
            # Joints of two families lie elsewhere on the body, so only the surface can be compared.
            is_whole = own == other
            if is_whole or self.familyless:
                family = int(own) if is_whole else _NO_FAMILY
                pair = (
                    self._traits_of(probes, own, family, is_whole),
                    self._traits_of(gallery, other, family, is_whole),
                )
                scores = compare_traits(*pair, self.full_evidence)
                cells = np.ix_(ours == own, theirs == other)
                values[cells], support[cells] = scores.values, scores.support
        return Scores(np.where(support > 0.01, values, np.nan), support)

    def _prior(self, family: int) -> Population:
        if self.options.statistics == "generic":
            return type(self).generic()
        measured = priors.shipped(self.name)
        return measured if family in (_MEASURED_FAMILY, _NO_FAMILY) else measured.widened(0.5)

    def _traits_of(self, templates: Templates, own: int, family: int, is_whole: bool) -> Traits:
        cache = self._traits.setdefault(templates, {})
        if (own, is_whole) not in cache:
            values, errors, families = unpacked(templates)
            if not is_whole:
                values[:, ~np.isin(self.names, self.familyless)] = np.nan
            population = self._fitted.get(family) or self._prior(family)
            cache[own, is_whole] = population.traits(
                values[families == own], errors[families == own]
            )
        return cache[own, is_whole]


class Anthropometry(_Measures):
    needs = ("skeleton or depths",)
    name, names, generic = "anthropometry", body.NAMES, priors.generic_body
    full_evidence = 20.0
    familyless = tuple(name for name in surface.NAMES if name not in surface.GEODESICS)

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        results: list[Template | Abstention] = []
        for each in observations:
            values, errors = body.body_measures(each)
            results.append(
                packed(values, errors, each.skeleton.family if each.skeleton else None)
                if np.isfinite(values).any()
                else Abstention(
                    "nothing to measure: no joint is tracked, and no whole body in view"
                )
            )
        return results

    def draw(self, observation: Observation) -> Image | None:
        from .drawing import draw_body

        return draw_body(observation)


class SkeletonGait(_Measures):
    needs = ("skeleton",)
    name, names, generic = "skeleton-gait", walking.NAMES, priors.generic_walk
    full_evidence = 12.0

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        results: list[Template | Abstention] = []
        for each in observations:
            assert each.skeleton
            found = walking.walking_measures(with_true_sides(each.skeleton), each.floor)
            results.append(
                found if isinstance(found, Abstention) else packed(*found, each.skeleton.family)
            )
        return results
