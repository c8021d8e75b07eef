"""Runs the annotators that give what a cue asks for, once for each observation."""

import logging
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from ..config import Config
from ..contracts.annotator import Annotator
from ..contracts.observation import Observation, check_needs
from ..errors import ConfigError, explain
from ..host import Host

log = logging.getLogger(__name__)


class _ActiveAnnotator:
    """Loads its model when first used. A failure on one observation stops no other."""

    def __init__(self, name: str, factory: Any) -> None:
        if not (isinstance(factory, type) and issubclass(factory, Annotator)):
            raise ConfigError(f"annotator '{name}' cannot load: it is not a subclass of Annotator")
        check_needs((*factory.needs, *factory.gives))
        self.name, self.factory = name, factory
        self._annotator: Annotator | None = None
        self._loading = threading.Lock()
        self._running = nullcontext() if factory.thread_safe else threading.Lock()

    def __call__(self, observations: Sequence[Observation]) -> list[Mapping[str, Any]]:
        try:
            with self._loading:
                self._annotator = self._annotator or self.factory()
            with self._running:
                results = self._annotator.annotate(observations)
            return [
                {name: added[name] for name in self.factory.gives if name in added}
                for _, added in zip(observations, results, strict=True)
            ]
        except (Exception, SystemExit) as error:
            if len(observations) > 1:
                return [self([each])[0] for each in observations]
            self.report(observations[0], error)
            return [{}]

    def report(self, observation: Observation, error: BaseException) -> None:
        log.warning("%s: annotator '%s' failed: %s", observation.source, self.name, explain(error))


class Annotators:
    """Those that the config lists, or else all that are installed and that its preset allows."""

    def __init__(self, host: Host, config: Config) -> None:
        names = config.annotators or [
            name
            for name, spec in host.annotators.items()
            if config.annotators is None and not (spec.uses_shipped_weights and config.is_classic)
        ]
        self._annotators = []
        for name in names:
            try:
                self._annotators.append(_ActiveAnnotator(name, host.annotators.load(name)))
            except ConfigError as error:
                if config.annotators:
                    raise
                log.warning("%s", error)

    def give(self, modality: str) -> bool:
        return any(modality in each.factory.gives for each in self._annotators)

    def __call__(
        self, observations: Sequence[Observation], wanted: Collection[str]
    ) -> list[Observation]:
        """Copies with what they lacked of `wanted`. What a sensor or the user gave always stays."""
        return _supplied(observations, wanted, self._annotators)


def _supplied(
    originals: Sequence[Observation], wanted: Collection[str], annotators: list[_ActiveAnnotator]
) -> list[Observation]:
    results = list(originals)
    for annotator in annotators:
        kind = annotator.factory
        offered = [need for need in wanted if set(need.split(" or ")) & set(kind.gives)]
        rows = [row for row, each in enumerate(results) if not all(map(each.has, offered))]
        if new := [originals[row] for row in rows if kind not in originals[row].annotations]:
            # What it needs may itself come from another annotator.
            inputs = _supplied(new, kind.needs, [a for a in annotators if a is not annotator])
            ready = [index for index, each in enumerate(inputs) if all(map(each.has, kind.needs))]
            made = annotator([inputs[index] for index in ready]) if ready else []
            for index, added in zip(ready, made, strict=True):
                new[index].annotations[kind] = added
        for row in rows:
            added = originals[row].annotations.get(kind, {})
            if lacking := {name: v for name, v in added.items() if not results[row].has(name)}:
                try:
                    results[row] = replace(results[row], **lacking)
                except Exception as error:
                    annotator.report(results[row], error)
    return results
