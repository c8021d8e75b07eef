"""Cues as the config names them, guarded so that one's failure does not stop the others."""

import functools
import hashlib
import logging
import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext

from .config import Config, CueConfig, validated
from .contracts.arrays import Image
from .contracts.cue import Cue
from .contracts.observation import Observation, check_needs
from .contracts.template import Abstention, Template
from .errors import ConfigError, explain, unknown_name
from .host import Host
from .learners.choosing import WithMetric
from .perception.annotators import Annotators

log = logging.getLogger(__name__)
_PLAINLY = {"sightlines": "camera calibration"}
LACKING = "the input has no"
Description = Template | Abstention


class ActiveCue:
    def __init__(
        self,
        name: str,
        cue: Cue,
        settings: CueConfig | None = None,
        annotators: Annotators | None = None,
    ) -> None:
        self.name, self.cue, self.settings = name, cue, settings or CueConfig()
        self.kind, self._annotators = self.settings.use or name, annotators
        self.wants = (*cue.needs, *cue.uses)
        check_needs(self.wants)
        version = str(cue.version)
        self.fingerprint = self._hashed(version, cue.fingerprint())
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

    def lacks(self, observation: Observation) -> str | None:
        return next((need for need in self.cue.needs if not observation.has(need)), None)

    def describe(self, observations: Sequence[Observation]) -> list[Description]:
        observations = self._annotated(observations)
        lacking = [self.lacks(each) for each in observations]
        usable = [each for each, lack in zip(observations, lacking, strict=True) if not lack]
        results = iter(self._guarded(usable) if usable else ())
        return [
            Abstention(f"{LACKING} {_PLAINLY.get(lack, lack)}") if lack else next(results)
            for lack in lacking
        ]

    def draw(self, observation: Observation) -> Image | None:
        """A picture is a nicety, so a failure to make one is only reported."""
        [observation] = self._annotated([observation])
        try:
            return None if self.lacks(observation) else self.cue.draw(observation)
        except Exception as error:
            log.warning(
                "%s: cue '%s' cannot draw: %s", observation.source, self.name, explain(error)
            )
            return None

    def _hashed(self, version: str, fingerprint: str) -> str:
        made_by = "\0".join((self.kind, version, fingerprint))
        return hashlib.sha256(made_by.encode()).hexdigest()[:16]

    def _annotated(self, observations: Sequence[Observation]) -> Sequence[Observation]:
        """Only with what this cue asks for, so that its templates do not depend on other cues."""
        return self._annotators(observations, self.wants) if self._annotators else observations

    def _guarded(self, observations: Sequence[Observation]) -> Sequence[Description]:
        try:
            with self._lock:
                return checked_descriptions(self.cue, observations)
        except (Exception, SystemExit) as error:
            if len(observations) > 1:
                return [self._guarded([each])[0] for each in observations]
            log.warning(
                "%s: cue '%s' failed: %s", observations[0].source, self.name, explain(error)
            )
            return [Abstention(f"failed: {explain(error)}", lasting=False)]


def checked_descriptions(cue: Cue, observations: Sequence[Observation]) -> list[Description]:
    results = list(cue.describe(observations))
    if len(results) != len(observations) or not all(isinstance(r, Description) for r in results):
        raise TypeError("describe must give one Template or Abstention for each observation")
    return results


def activate(host: Host, config: Config, annotators: Annotators | None = None) -> list[ActiveCue]:
    """The cues that the config asks for, or else every default one that loads."""
    presets = {name for spec in host.cues.values() for name in spec.presets}
    if config.preset is not None and config.preset not in presets:
        raise ConfigError(unknown_name("preset", config.preset, presets))
    build = functools.partial(_build, host, config.preset, annotators or Annotators(host, config))
    if config.cues is not None:
        return [build(name, each) for name, each in config.cues.items()]
    active = []
    for name, spec in host.cues.items():
        try:
            if spec.default or config.preset in spec.presets:
                active.append(build(name, CueConfig()))
        except ConfigError as error:
            if config.preset in spec.presets:
                raise
            log.warning("%s", error)
    if not active:
        raise ConfigError("no cue could be loaded: see `reid plugins list`")
    return active


def _build(
    host: Host, shared_preset: str | None, annotators: Annotators, name: str, settings: CueConfig
) -> ActiveCue:
    kind = settings.use or name
    presets = host.cues[kind].presets
    if settings.preset is not None and settings.preset not in presets:
        raise ConfigError(f"cues.{name}: {unknown_name('preset', settings.preset, presets)}")
    values = {
        **presets.get(settings.preset or shared_preset or "", {}),
        **(settings.model_extra or {}),
    }
    factory = host.cues.load(kind)
    if not (isinstance(factory, type) and issubclass(factory, Cue)):
        raise ConfigError(f"cue '{name}' cannot load: its factory is not a subclass of Cue")
    options = validated(
        factory.options_model, values, f"cues.{name}", tuple(CueConfig.model_fields)
    )
    try:
        cue = factory(options)
        return ActiveCue(
            name, WithMetric(cue, settings.metric) if settings.metric else cue, settings, annotators
        )
    except (Exception, SystemExit) as error:
        raise ConfigError(f"cue '{name}' cannot load: {explain(error)}") from error
