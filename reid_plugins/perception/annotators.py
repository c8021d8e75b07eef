"""Runs the annotators that give what a cue asks for, once for each observation."""

import logging
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import cachetools

from ..contracts.annotator import Annotator
from ..contracts.errors import ConfigError, explain
from ..contracts.observation import Observation
from ..host.config import Config
from ..host.parallel import isolated
from ..host.plugins import Host

log = logging.getLogger(__name__)


class _ActiveAnnotator:
    """An annotator that is built when first used, and whose failures are only logged."""

    def __init__(self, host: Host, config: Config, name: str) -> None:
        self.name, self.factory, self._config = name, host.annotators.load(name), config
        if not (isinstance(self.factory, type) and issubclass(self.factory, Annotator)):
            raise ConfigError(f"annotator '{name}' cannot load: it is not a subclass of Annotator")
        host.check_needs((*self.factory.needs, *self.factory.gives))
        self._built = cachetools.cached({}, condition=threading.Condition())(lambda: self.factory())
        self._lock = nullcontext() if self.factory.thread_safe else threading.Lock()

    def annotate(self, observations: Sequence[Observation]) -> list[Mapping[str, Any]]:
        with self._lock, self._config.networks():
            results = self._built().annotate(observations)
        return [
            {name: added[name] for name in self.factory.gives if name in added}
            for _, added in zip(observations, results, strict=True)
        ]

    def failed(self, observation: Observation, error: BaseException) -> Mapping[str, Any]:
        log.warning("%s: annotator '%s' failed: %s", observation.source, self.name, explain(error))
        return {}


class Annotators:
    """The annotators that the config lists, or else all that its preset allows."""

    def __init__(self, host: Host, config: Config) -> None:
        names = config.annotators or [
            name
            for name, spec in host.annotators.items()
            if config.annotators is None and not (spec.uses_shipped_weights and config.is_classic)
        ]
        self._annotators = []
        for name in names:
            try:
                self._annotators.append(_ActiveAnnotator(host, config, name))
            except ConfigError as error:
                if config.annotators:
                    raise
                log.warning("%s", error)

    def give(self, modality: str) -> bool:
        return any(modality in each.factory.gives for each in self._annotators)

    def __call__(
        self, observations: Sequence[Observation], wanted: Collection[str]
    ) -> list[Observation]:
        """Add what the observations lack of `wanted`. What a sensor or the user gave stays."""
        return _supplied(observations, wanted, self._annotators)


def _supplied(
    originals: Sequence[Observation], wanted: Collection[str], annotators: list[_ActiveAnnotator]
) -> list[Observation]:
    results = list(originals)
    for annotator in annotators:
        kind = annotator.factory
        offered = [need for need in wanted if set(need.split(" or ")) & set(kind.gives)]
        rows = [row for row, each in enumerate(results) if not all(map(each.has, offered))]
        if not rows:
            continue
        # What it needs may itself come from another annotator.
        others = [each for each in annotators if each is not annotator]
        given = {modality for each in others for modality in each.factory.gives}
        basic = [need for need in kind.needs if not given & set(need.split(" or "))]
        new = [originals[row] for row in rows if kind not in originals[row].annotations]
        if new := [each for each in new if all(map(each.has, basic))]:
            inputs = _supplied(new, kind.needs, others)
            ready = [index for index, each in enumerate(inputs) if all(map(each.has, kind.needs))]
            made = isolated(annotator.annotate, [inputs[i] for i in ready], annotator.failed)
            for index, added in zip(ready, made, strict=True):
                new[index].annotations[kind] = added
        for row in rows:
            added = originals[row].annotations.get(kind, {})
            if lacking := {name: v for name, v in added.items() if not results[row].has(name)}:
                try:
                    results[row] = results[row].with_modalities(lacking)
                except Exception as error:
                    annotator.failed(results[row], error)
    return results
