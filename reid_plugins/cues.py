"""Cues as the config names them, guarded so that one's failure does not stop the others."""

import hashlib
import logging
import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext

from .config import Config, CueConfig, validated
from .contracts.arrays import Image
from .contracts.cue import Cue
from .contracts.observation import MODALITIES, Observation
from .contracts.template import Abstention, Template
from .errors import ConfigError, explain, unknown_name
from .host import Host
from .learners.choosing import WithMetric

log = logging.getLogger(__name__)
_PLAINLY = {"sightlines": "camera calibration"}
Description = Template | Abstention


class ActiveCue:
    def __init__(self, name: str, cue: Cue, settings: CueConfig | None = None) -> None:
        self.name, self.cue, self.settings = name, cue, settings or CueConfig()
        self.kind = self.settings.use or name
        for need in cue.needs:
            for modality in need.split(" or "):
                if modality not in MODALITIES:
                    raise ConfigError(unknown_name("need", modality, MODALITIES))
        made_by = "\0".join((self.kind, str(cue.version), cue.fingerprint()))
        self.fingerprint = hashlib.sha256(made_by.encode()).hexdigest()[:16]
        lifetime = self.settings.lifetime or cue.lifetime
        self.lifetime = lifetime.total_seconds() if lifetime else math.inf
        self._lock = nullcontext() if cue.thread_safe else threading.Lock()

    def lacks(self, observation: Observation) -> str | None:
        return next((need for need in self.cue.needs if not observation.has(need)), None)

    def describe(self, observations: Sequence[Observation]) -> list[Description]:
        lacking = [self.lacks(each) for each in observations]
        usable = [each for each, lack in zip(observations, lacking, strict=True) if not lack]
        results = iter(self._guarded(usable) if usable else ())
        return [
            Abstention(f"the input has no {_PLAINLY.get(lack, lack)}") if lack else next(results)
            for lack in lacking
        ]

    def draw(self, observation: Observation) -> Image | None:
        """A picture is a nicety, so a failure to make one is only reported."""
        try:
            return None if self.lacks(observation) else self.cue.draw(observation)
        except Exception as error:
            log.warning(
                "%s: cue '%s' cannot draw: %s", observation.source, self.name, explain(error)
            )
            return None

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


def activate(host: Host, config: Config) -> list[ActiveCue]:
    """The cues that the config asks for, or else every default one that loads."""
    presets = {name for spec in host.cues.values() for name in spec.presets}
    if config.preset is not None and config.preset not in presets:
        raise ConfigError(unknown_name("preset", config.preset, presets))
    if config.cues is not None:
        return [_build(host, name, each, config.preset) for name, each in config.cues.items()]
    active = []
    for name, spec in host.cues.items():
        try:
            if spec.default or config.preset in spec.presets:
                active.append(_build(host, name, CueConfig(), config.preset))
        except ConfigError as error:
            if config.preset in spec.presets:
                raise
            log.warning("%s", error)
    if not active:
        raise ConfigError("no cue could be loaded: see `reid plugins list`")
    return active


def _build(host: Host, name: str, settings: CueConfig, shared_preset: str | None) -> ActiveCue:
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
            name, WithMetric(cue, settings.metric) if settings.metric else cue, settings
        )
    except (Exception, SystemExit) as error:
        raise ConfigError(f"cue '{name}' cannot load: {explain(error)}") from error
