"""Builds objects that a config names, such as the learned metric of a vector cue."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

from ..contracts.arrays import Floats, Image, Integers
from ..contracts.cue import Cue
from ..contracts.errors import ConfigError, explain, unknown_name
from ..contracts.hooks import Spec
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Template, Templates
from .config import validated

Choice = str | dict[str, Any]
"""A name, "module:Class" for your own, or a mapping with that under `use` beside its options."""
METRICS = {
    name.lower(): f"reid_plugins:{name}"
    for name in ("AdaBoost", "RankSvm", "Prdc", "Pcca", "Kissme", "Xqda")
}
"""The built-in learned metrics, as "module:Class" by the name that a config uses."""


def build_choice(
    kind: str, choice: Choice, known: Mapping[str, str], also: Sequence[str] = ()
) -> Any:
    """Build what a `Choice` names. Error messages also offer the names in `also`."""
    options = {"use": choice} if isinstance(choice, str) else dict(choice)
    name = str(options.pop("use", ""))
    if name not in known and ":" not in name:
        raise ConfigError(unknown_name(kind, name, [*known, *also]))
    try:
        factory = Spec(name, known.get(name, name)).load()
        if not hasattr(factory, "model_fields"):
            return factory(**options)
    except Exception as error:
        raise ConfigError(f"{kind} '{name}': {explain(error)}") from None
    return validated(factory, options, f"{kind} '{name}'")


class WithMetric(Cue):
    """A vector cue that compares through a learned metric, and so has no shipped calibration."""

    def __init__(self, cue: Cue, metric: Choice) -> None:
        if not cue.is_vector:
            raise ConfigError("`metric` needs a cue whose templates are vectors")
        super().__init__(cue.options)
        self._cue, self._choice = cue, metric
        self._metric = build_choice("metric", metric, METRICS)
        vars(self).update(
            {n: getattr(cue, n) for n in ("needs", "uses", "version", "thread_safe", "lifetime")}
        )

    def describe(self, observations: Sequence[Observation]) -> Sequence[Template | Abstention]:
        return self._cue.describe(observations)

    def draw(self, observation: Observation) -> Image | None:
        return self._cue.draw(observation)

    def height_of(self, template: Template) -> float | None:
        return self._cue.height_of(template)

    def fingerprint(self) -> str:
        return f"{self._cue.fingerprint()} {self._choice}"

    def earlier_fingerprints(self) -> list[str]:
        return [f"{each} {self._choice}" for each in self._cue.earlier_fingerprints()]

    def fit(self, templates: Templates, people: Integers) -> Self:
        fitted = copy.copy(self)
        fitted._metric = copy.copy(self._metric).fit(templates.unit, people)
        return fitted

    def compare(self, probes: Templates, gallery: Templates) -> Floats:
        scores: Floats = self._metric.similarity(probes.unit, gallery.unit)
        return scores
