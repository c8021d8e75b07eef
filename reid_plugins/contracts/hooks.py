"""The hooks, and the light records that plugins hand over through them."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pluggy

from .models import ModelSpec

PROJECT = "reid_plugins"
hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class Spec:
    """`factory` may be "module:name", so that listing plugins imports nothing heavy."""

    name: str
    factory: str | Callable[..., Any]
    description: str = ""

    def load(self) -> Any:
        return pkgutil.resolve_name(self.factory) if isinstance(self.factory, str) else self.factory


@dataclass(frozen=True)
class CueSpec(Spec):
    """The factory is a `Cue` subclass."""

    default: bool = True
    """Whether it runs when no config lists the cues."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    trainer: str | None = None
    """As "module:function"; `reid train` calls it with a `Training`."""
    samples: str = "simulated"
    """The registered data set on which `reid plugins check` tries it. It is given no files."""


@dataclass(frozen=True)
class SensorSpec(Spec):
    """The factory is a `Sensor` subclass; it is asked only about what these fields name."""

    suffixes: tuple[str, ...] = ()
    folders: bool = False
    schemes: tuple[str, ...] = ()
    """Addresses such as "kinect:000123" go to the sensor with the scheme "kinect"."""
    live: bool = False
    """Whether its frames go on without end, and come whether or not they are asked for."""
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The skeleton families that it gives, each with other names that `--sensor` may use."""


@dataclass(frozen=True)
class DetectorSpec(Spec):
    """The factory is a `Detector` subclass."""

    model: ModelSpec | None = None
    """What must be pulled before it can be the default."""
    rank: int | None = None
    """Of those that can run, the lowest is the default. None is never the default."""
    uses_shipped_weights: bool = False
    """If so, it is not the default under the preset `classic`."""
    needs_depth: bool = False
    """Whether it looks at `Frame.depth` and `Frame.bodies`, and not at the colour picture."""


@dataclass(frozen=True)
class TrackerSpec(Spec):
    """Registers a tracker. The factory is a `Tracker` subclass."""


@dataclass(frozen=True)
class ModalitySpec:
    """Registers a plugin's own kind of data, which travels in `extras` from sensor to cue."""

    name: str
    """What cues and annotators call it in `needs`, `uses` and `gives`."""
    description: str = ""
    """One line for `reid plugins list`."""
    is_image: bool = False
    """Whether a frame's value covers its picture, at any scale. Each person then gets the part in
    their box. Any other value of a frame goes to a person only if nobody else is in view."""


@dataclass(frozen=True)
class AnnotatorSpec(Spec):
    """The factory is an `Annotator` subclass."""

    uses_shipped_weights: bool = False
    """If so, the preset `classic` does without it."""


@dataclass(frozen=True)
class DatasetSpec(Spec):
    """The factory takes a `Path` and returns a `Dataset`."""


@dataclass(frozen=True)
class CalibratorSpec(Spec):
    """The factory is a `Calibrator` subclass."""


@dataclass(frozen=True)
class RuleSpec(Spec):
    """The factory is a `Rule` subclass."""


@dataclass(frozen=True)
class CommandSpec(Spec):
    """The factory is a Typer command function; a space in the name puts it in a group."""


class Hooks:
    @_hookspec
    def register_cues(self) -> Iterable[CueSpec] | None: ...

    @_hookspec
    def register_sensors(self) -> Iterable[SensorSpec] | None: ...

    @_hookspec
    def register_detectors(self) -> Iterable[DetectorSpec] | None: ...

    @_hookspec
    def register_trackers(self) -> Iterable[TrackerSpec] | None: ...

    @_hookspec
    def register_modalities(self) -> Iterable[ModalitySpec] | None: ...

    @_hookspec
    def register_annotators(self) -> Iterable[AnnotatorSpec] | None: ...

    @_hookspec
    def register_models(self) -> Iterable[ModelSpec] | None: ...

    @_hookspec
    def register_datasets(self) -> Iterable[DatasetSpec] | None: ...

    @_hookspec
    def register_calibrators(self) -> Iterable[CalibratorSpec] | None: ...

    @_hookspec
    def register_rules(self) -> Iterable[RuleSpec] | None: ...

    @_hookspec
    def register_commands(self) -> Iterable[CommandSpec] | None: ...
