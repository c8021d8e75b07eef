"""The two cues on skeletons. Both keep raw measures, and compare them through a population."""

import copy
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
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

from . import body, priors, skeletal, surface, walking
from .population import Population, Traits, compare_traits
from .pose import with_true_sides
from .report import height_in
from .trackers import FAMILIES, scales_one_model

_NO_FAMILY, _JUDGED_TEMPLATES = 0, 16
# How far a site's means may lie from the shipped ones, or from the generic, in variances.
_DOUBT_OF_SHIPPED, _DOUBT_OF_GENERIC = 0.5, 9
# A sensor at another height or angle shifts the joints too, by this share of a view's variance.
_OTHER_SENSOR = 0.05
# Of a tracker that gives everyone the same proportions.
_SIZES = ("ankles to head", "left thigh", *skeletal.OVER_THE_FLOOR, *surface.NAMES)


class MeasureOptions(Options):
    statistics: Literal["shipped", "generic"] = Field(
        "shipped",
        description="shipped (from Kinect v1 and v2 walkers), or generic (from no data set)",
    )


def packed(values: Floats, errors: Floats, family: str | None) -> Template:
    """Values, errors and the tracker's family in one row; an error of zero marks a gap."""
    known = np.isfinite(values)
    return Template(np.r_[np.where(known, values, 0), np.where(known, errors, 0), _code_of(family)])


def _code_of(family: str | None) -> int:
    """Small enough to be exact in a float32."""
    return zlib.crc32(family.encode()) >> 9 if family else _NO_FAMILY


def _family_of(code: int) -> str | None:
    return next((each for each in FAMILIES if _code_of(each) == code), None)


def unpacked(templates: Templates) -> tuple[Floats, Floats, Integers]:
    values, errors = np.split(templates.data[:, :-1].astype(np.float64), 2, axis=1)
    return np.where(errors > 0, values, np.nan), errors, templates.data[:, -1].astype(int)


class _Measures(Cue):
    options_model = MeasureOptions
    options: MeasureOptions
    version, thread_safe, scores_are_ratios = "2", True, True
    name: ClassVar[str]
    names: ClassVar[tuple[str, ...]]
    generic: ClassVar[Callable[[str | None], Population]]
    view_of: ClassVar[Integers]
    view_offsets: ClassVar[Callable[[], Floats]]
    """The covariance of what seeing someone from another side does to the measures."""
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
        for code in map(int, set(families)):
            own = families == code
            learned = self._learned(code, values[own], errors[own], people[own])
            firsts = values[own][np.unique(people[own], return_index=True)[1]]
            fitted._fitted[code] = replace(learned, within=learned.within + self._unlearned(firsts))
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
                scores = compare_traits(*pair)
                cells = np.ix_(ours == own, theirs == other)
                values[cells], support[cells] = scores.values, scores.support
        return Scores(np.where(support > 0.01, values, np.nan), support)

    def _priors(self, code: int) -> list[Population]:
        """The shipped statistics of a family, if there are any, and the generic ones."""
        family = _family_of(code)
        shipped = (
            priors.shipped(self.name, family) if self.options.statistics == "shipped" else None
        )
        return [*filter(None, [shipped]), type(self).generic(family)]

    def _learned(self, code: int, values: Floats, errors: Floats, people: Integers) -> Population:
        same_measure = np.array(self.names)[:, None] == self.names
        firsts = np.unique(people, return_index=True)[1]
        judged, [*shipped, generic] = firsts[:_JUDGED_TEMPLATES], self._priors(code)

        def likelihood(prior: Population) -> float:
            shifted = prior.shifted_to(values[judged], same_measure, _DOUBT_OF_SHIPPED)
            return shifted.likelihood(values[judged], errors[judged])

        # Statistics from one room and one version of an SDK can mislead badly in another.
        if shipped and likelihood(shipped[0]) > likelihood(generic):
            prior = shipped[0].shifted_to(values[firsts], same_measure, _DOUBT_OF_SHIPPED)
        else:
            prior = generic.shifted_to(values[firsts], same_measure, _DOUBT_OF_GENERIC)
            prior = prior.steadied(values, people)
        return prior.refitted(values, errors, people)

    def _unlearned(self, values: Floats) -> Floats:
        """The offsets that these people cannot show: of rarer views, and of another sensor."""
        seen, views = np.isfinite(values), range(self.view_of.max() + 1)
        people = np.array([seen[:, self.view_of == view].any(axis=1).sum() for view in views])
        left = 1 / (1 + people) - 1 / (1 + people.max())
        return np.asarray(type(self).view_offsets() * (left[self.view_of] + _OTHER_SENSOR))

    def _traits_of(self, templates: Templates, own: int, family: int, is_whole: bool) -> Traits:
        cache = self._traits.setdefault(templates, {})
        if (own, is_whole) not in cache:
            values, errors, families = unpacked(templates)
            if not is_whole:
                values[:, ~np.isin(self.names, self.familyless)] = np.nan
            population = self._fitted.get(family) or self._priors(family)[0]
            cache[own, is_whole] = population.traits(
                values[families == own], errors[families == own]
            )
        return cache[own, is_whole]


class Anthropometry(_Measures):
    needs, uses = ("skeleton or depths",), ("skeleton",)
    name, names, generic = "anthropometry", body.NAMES, priors.generic_body
    view_of, view_offsets = body.VIEW_OF, priors.body_view_offsets
    familyless = tuple(name for name in surface.NAMES if name not in surface.GEODESICS)

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        results: list[Template | Abstention] = []
        for each in observations:
            values, errors = body.body_measures(each)
            if each.skeleton and scales_one_model(each.skeleton):
                values[~np.isin(self.names, _SIZES)] = np.nan
            results.append(
                packed(values, errors, each.skeleton.family if each.skeleton else None)
                if np.isfinite(values).any()
                else Abstention(
                    "nothing to measure: no joint is tracked, and nobody stands whole in view"
                )
            )
        return results

    def height_of(self, template: Template) -> float | None:
        [values], [errors], [code] = unpacked(Templates([template]))
        return height_in(values, errors, _family_of(code))

    def draw(self, observation: Observation) -> Image | None:
        from .drawing import draw_body

        return draw_body(observation)


class SkeletonGait(_Measures):
    needs = ("skeleton",)
    name, names, generic = "skeleton-gait", walking.NAMES, priors.generic_walk
    view_of, view_offsets = walking.VIEW_OF, priors.walk_view_offsets

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        results: list[Template | Abstention] = []
        for each in observations:
            assert each.skeleton
            found = walking.walking_measures(with_true_sides(each.skeleton), each.floor)
            results.append(
                found if isinstance(found, Abstention) else packed(*found, each.skeleton.family)
            )
        return results
