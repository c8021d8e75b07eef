"""Finds plugins and collects what they register. One broken plugin does not stop the others."""

import logging
import re
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

import pluggy

from ..contracts.errors import ConfigError, explain, reported_as, unknown_name
from ..contracts.hooks import (
    MODALITIES,
    PROJECT,
    AnnotatorSpec,
    CalibratorSpec,
    CommandSpec,
    CueSpec,
    DatasetSpec,
    DetectorSpec,
    Hooks,
    ModalitySpec,
    RuleSpec,
    SensorSpec,
    Spec,
    TrackerSpec,
)
from ..contracts.models import ModelSpec

log = logging.getLogger(__name__)
SpecT = TypeVar("SpecT", bound=Spec | ModelSpec | ModalitySpec)


class Registry(dict[str, SpecT], Generic[SpecT]):
    """The specs of one kind, by name. An unknown name is a `ConfigError`."""

    def __init__(self, kind: str, spec_type: type[SpecT], failures: dict[str, str]) -> None:
        self.kind, self.spec_type, self._failures = kind, spec_type, failures
        self.plural = re.sub("y$", "ie", kind) + "s"
        self.plugin_of: dict[str, str] = {}

    def __missing__(self, name: str) -> SpecT:
        broken = "".join(f"; plugin '{plugin}' {why}" for plugin, why in self._failures.items())
        raise ConfigError(unknown_name(self.kind, name, self) + broken)

    def load(self, name: str) -> Any:
        """Import a spec's factory."""
        spec: Any = self[name]
        with reported_as(ConfigError, f"{self.kind} '{name}' cannot load"):
            return spec.load()

    def build(self, name: str, *arguments: object) -> Any:
        """Import a spec's factory, and call it."""
        with reported_as(ConfigError, f"{self.kind} '{name}' cannot load"):
            return self.load(name)(*arguments)

    def add(self, plugin: str, offered: Iterable[SpecT]) -> None:
        for spec in offered:
            if not isinstance(spec, self.spec_type):
                raise TypeError(f"register_{self.plural} must give {self.spec_type.__name__}s")
            if spec.name in self:
                owner = self.plugin_of[spec.name]
                raise ConfigError(f"the {self.kind} name '{spec.name}' belongs to '{owner}'")
            self[spec.name], self.plugin_of[spec.name] = spec, plugin


class Host:
    """The installed plugins, plus any modules or objects with hooks given in `plugins`.

    Each kind of spec is a mapping by name, such as `host.cues`. Without `third_party`, only the
    built-in plugins are loaded, and without `installed` not even those.
    """

    def __init__(
        self, plugins: Iterable[object] = (), *, installed: bool = True, third_party: bool = True
    ) -> None:
        self.failures: dict[str, str] = {}
        self.cues = Registry("cue", CueSpec, self.failures)
        self.sensors = Registry("sensor", SensorSpec, self.failures)
        self.datasets = Registry("dataset", DatasetSpec, self.failures)
        self.calibrators = Registry("calibrator", CalibratorSpec, self.failures)
        self.rules = Registry("rule", RuleSpec, self.failures)
        self.detectors = Registry("detector", DetectorSpec, self.failures)
        self.trackers = Registry("tracker", TrackerSpec, self.failures)
        self.modalities = Registry("modality", ModalitySpec, self.failures)
        self.annotators = Registry("annotator", AnnotatorSpec, self.failures)
        self.models = Registry("model", ModelSpec, self.failures)
        self.commands = Registry("command", CommandSpec, self.failures)
        self._manager = pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(Hooks)
        points = entry_points(group=PROJECT) if installed else ()
        # Built-in plugins ("reid.…") first, so that a name clash is reported against the newcomer.
        for point in sorted(points, key=lambda p: (not p.name.startswith("reid."), p.name)):
            if not (third_party or point.name.startswith("reid.")):
                break
            try:
                self._register(point.name, point.load())
            except (Exception, SystemExit) as error:
                self.failures[point.name] = f"failed to load: {explain(error)}"
                log.warning("plugin '%s' %s", point.name, self.failures[point.name])
        for plugin in plugins:
            self._register(getattr(plugin, "__name__", type(plugin).__name__), plugin)

    @property
    def registries(self) -> list[Registry[Any]]:
        """The specs of every kind."""
        return [each for each in vars(self).values() if isinstance(each, Registry)]

    def check_needs(self, needs: Iterable[str]) -> None:
        """Raise `ConfigError` for a modality that is neither built in nor registered."""
        known = [*MODALITIES, *self.modalities]
        for modality in (each for need in needs for each in need.split(" or ")):
            if modality not in known:
                raise ConfigError(unknown_name("modality", modality, known))

    def _register(self, name: str, plugin: object) -> None:
        others = self._manager.get_plugins()
        self._manager.register(plugin, str(len(others)))
        try:
            self._manager.check_pending()
        except pluggy.PluginValidationError:
            self._manager.unregister(plugin)
            raise
        for registry in self.registries:
            hook = self._manager.subset_hook_caller(f"register_{registry.plural}", others)
            for offered in hook():
                registry.add(name, offered)
