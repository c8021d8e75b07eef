"""Builds the cues that a config names, and guards each so that its failure stops no other."""

import hashlib
import logging
import math
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext

import numpy as np

from ..contracts.arrays import Image
from ..contracts.cue import Cue
from ..contracts.errors import ConfigError, explain, unknown_name
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Scores, Template, Templates
from .choices import WithMetric
from .config import Config, CueConfig, validated
from .parallel import isolated
from .plugins import Host

log = logging.getLogger(__name__)
_PLAINLY = {"sightlines": "camera calibration"}
LACKING = "the input has no"
Description = Template | Abstention
Annotate = Callable[[Sequence[Observation], Collection[str]], Sequence[Observation]]
"""Adds the wanted modalities to observations that lack them."""


class ActiveCue:
    """A cue as the config sets it up: with its name, settings, annotators and fingerprint."""

    def __init__(
        self, name: str, cue: Cue, config: Config | None = None, annotate: Annotate | None = None
    ) -> None:
        self.name, self.cue, self._config, self._annotate = name, cue, config or Config(), annotate
        self.settings = (self._config.cues or {}).get(name) or CueConfig()
        self.kind, self.wants = self.settings.use or name, (*cue.needs, *cue.uses)
        version = str(cue.version)
        self.fingerprint = self._hashed(version, cue.fingerprint())
        """Templates are compared only if this is equal."""
        versions = [version, *map(str, range(min(int(version), 100) if version.isdecimal() else 0))]
        self.superseded = {
            self._hashed(number, each)
            for number in versions
            for each in (cue.fingerprint(), *cue.earlier_fingerprints())
        } - {self.fingerprint}
        """The fingerprints that earlier releases gave under this configuration."""
        lifetime = self.settings.lifetime or cue.lifetime
        self.lifetime = lifetime.total_seconds() if lifetime else math.inf
        self._lock = nullcontext() if cue.thread_safe else threading.Lock()

    @property
    def fit_key(self) -> str:
        """The key of a stored `fit`. Unlike the fingerprint, it covers how the cue compares."""
        options = self.cue.options.model_dump_json(exclude_defaults=True)
        return self._hashed(self.fingerprint, options)

    def lacks(self, observation: Observation) -> str | None:
        """The first of the cue's needs that the observation does not meet."""
        return next((need for need in self.cue.needs if not observation.has(need)), None)

    def annotated(self, observations: Sequence[Observation]) -> Sequence[Observation]:
        """Add only what this cue asks for, so that its templates do not depend on other cues."""
        return self._annotate(observations, self.wants) if self._annotate else observations

    def describe(self, observations: Sequence[Observation]) -> list[Description]:
        """A template or an abstention for each. If the cue raises, that is an abstention too."""
        observations = self.annotated(observations)
        lacking = [self.lacks(each) for each in observations]
        usable = [each for each, lack in zip(observations, lacking, strict=True) if not lack]
        results = iter(isolated(self._described, usable, self._failed))
        return [
            Abstention(f"{LACKING} {_PLAINLY.get(lack, lack)}") if lack else next(results)
            for lack in lacking
        ]

    def draw(self, observation: Observation) -> Image | None:
        """The cue's picture of an observation. A failure is only logged."""
        [observation] = self.annotated([observation])
        try:
            return None if self.lacks(observation) else self.cue.draw(observation)
        except Exception as error:
            self._failed(observation, error)
            return None

    def height_of(self, result: Description | None) -> float | None:
        """In metres. A failure is only logged."""
        try:
            height = self.cue.height_of(result) if isinstance(result, Template) else None
            return round(float(height), 3) if height and math.isfinite(height) else None
        except Exception as error:
            log.warning("cue '%s' failed: %s", self.name, explain(error))
            return None

    def _hashed(self, *parts: str) -> str:
        return hashlib.sha256("\0".join((self.kind, *parts)).encode()).hexdigest()[:16]

    def _described(self, observations: Sequence[Observation]) -> Sequence[Description]:
        with self._lock, self._config.networks():
            return checked_descriptions(self.cue, observations)

    def _failed(self, observation: Observation, error: BaseException) -> Description:
        log.warning("%s: cue '%s' failed: %s", observation.source, self.name, explain(error))
        return Abstention(f"failed: {explain(error)}", lasting=False)


def checked_descriptions(cue: Cue, observations: Sequence[Observation]) -> list[Description]:
    results = list(cue.describe(observations))
    if len(results) != len(observations) or not all(isinstance(r, Description) for r in results):
        raise TypeError("describe must give one Template or Abstention for each observation")
    return results


def activate(host: Host, config: Config, annotate: Annotate | None = None) -> list[ActiveCue]:
    """Build the cues that the config lists, or else every default one that loads."""
    presets = {name for spec in host.cues.values() for name in spec.presets}
    if config.preset is not None and config.preset not in presets:
        raise ConfigError(unknown_name("preset", config.preset, presets))
    if config.cues is not None:
        return [_build(host, config, annotate, name) for name in config.cues]
    active = []
    for name, spec in host.cues.items():
        try:
            if spec.default or config.preset in spec.presets:
                active.append(_build(host, config, annotate, name))
        except ConfigError as error:
            if config.preset in spec.presets:
                raise
            log.warning("%s", error)
    if not active:
        raise ConfigError("no cue could be loaded: see `reid plugins list`")
    return active


def _build(host: Host, config: Config, annotate: Annotate | None, name: str) -> ActiveCue:
    settings = (config.cues or {}).get(name) or CueConfig()
    kind = settings.use or name
    presets = host.cues[kind].presets
    if settings.preset is not None and settings.preset not in presets:
        raise ConfigError(f"cues.{name}: {unknown_name('preset', settings.preset, presets)}")
    values = {
        **presets.get(settings.preset or config.preset or "", {}),
        **(settings.model_extra or {}),
    }
    factory = host.cues.load(kind)
    if not (isinstance(factory, type) and issubclass(factory, Cue)):
        raise ConfigError(f"cue '{name}' cannot load: its factory is not a subclass of Cue")
    options = validated(
        factory.options_model, values, f"cues.{name}", tuple(CueConfig.model_fields)
    )
    try:
        with config.networks():
            cue = factory(options)
        host.check_needs((*cue.needs, *cue.uses))
        cue = WithMetric(cue, settings.metric) if settings.metric else cue
        return ActiveCue(name, cue, config, annotate)
    except (Exception, SystemExit) as error:
        raise ConfigError(f"cue '{name}' cannot load: {explain(error)}") from error


def checked_scores(cue: Cue, probes: Templates, gallery: Templates) -> Scores:
    result = cue.compare(probes, gallery)
    scores = result if isinstance(result, Scores) else Scores(result)
    values = np.asarray(scores.values, np.float32)
    if values.shape != (len(probes), len(gallery)) or np.isinf(values).any():
        raise ValueError("compare must give a probes × gallery matrix of finite numbers or NaN")
    return Scores(values, scores.support)
