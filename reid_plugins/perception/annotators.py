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

    def give(self, *modalities: str) -> bool:
        return set(modalities) <= {name for a in self._annotators for name in a.factory.gives}

    def __call__(
        self, observations: Sequence[Observation], wanted: Collection[str]
    ) -> list[Observation]:
        """Copies with what they lacked of `wanted`. What a sensor or the user gave always stays."""
        return self._supplied(observations, wanted, self._annotators)

    def _supplied(
        self,
        originals: Sequence[Observation],
        wanted: Collection[str],
        annotators: Sequence[_ActiveAnnotator],
    ) -> list[Observation]:
        results = list(originals)
        for annotator in annotators:
            needs, gives = annotator.factory.needs, annotator.factory.gives
            offered = [need for need in wanted if set(need.split(" or ")) & set(gives)]
            rows = [row for row, each in enumerate(results) if not all(map(each.has, offered))]
            if not rows:
                continue
            new = [originals[row] for row in rows if annotator not in originals[row].annotations]
            # What it needs may itself come from another annotator.
            inputs = self._supplied(new, needs, [a for a in annotators if a is not annotator])
            ready = {o: i for o, i in zip(new, inputs, strict=True) if all(map(i.has, needs))}
            for original, added in zip(
                ready, annotator([*ready.values()]) if ready else (), strict=True
            ):
                original.annotations[annotator] = added
            for row in rows:
                added = originals[row].annotations.get(annotator, {})
                try:
                    lacking = {n: value for n, value in added.items() if not results[row].has(n)}
                    results[row] = replace(results[row], **lacking) if lacking else results[row]
                except Exception as error:
                    annotator.report(results[row], error)
        return results
