"""The hooks, and the light records that plugins hand over through them."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pluggy

from .models import ModelSpec

PROJECT = "reid_plugins"
MODALITIES = (
    "crops",
    "masks",
    "landmarks",
    "faces",
    "silhouettes",
    "depths",
    "skeleton",
    "sightlines",
    "floor",
)
"""Those that `Observation` has fields for. Plugins register others."""
hookimpl = pluggy.HookimplMarker(PROJECT)
"""The decorator of a plugin's `register_…` functions."""
_hookspec = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class Spec:
    """Base of the records that the hooks give. They are light, so that listing them is quick."""

    name: str
    """What configs and commands call it."""
    factory: str | Callable[..., Any]
    """The class or function, or the text "module:name", which is imported on first use."""
    description: str = ""
    """One line for `reid plugins list`."""

    def load(self) -> Any:
        """Import the factory, if it is given as text, and give it."""
        return pkgutil.resolve_name(self.factory) if isinstance(self.factory, str) else self.factory


@dataclass(frozen=True)
class CueSpec(Spec):
    """Registers a cue. The factory is a `Cue` subclass."""

    default: bool = True
    """Whether it runs when no config lists the cues."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Sets of its options, by a name that `--preset` takes."""
    trainer: str | None = None
    """A "module:function" that `reid train` calls with a `Training`."""
    samples: str = "simulated"
    """The registered data set on which `reid plugins check` tries it. It is given no files."""


@dataclass(frozen=True)
class SensorSpec(Spec):
    """Registers a sensor, with the sources it reads. The factory is a `Sensor` subclass."""

    suffixes: tuple[str, ...] = ()
    """Of the files that it is asked about, such as ".mkv"."""
    folders: bool = False
    """Whether it is asked about folders."""
    schemes: tuple[str, ...] = ()
    """Addresses such as "kinect:000123" go to the sensor with the scheme "kinect"."""
    live: bool = False
    """Whether its frames go on without end, and come whether or not they are asked for."""
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The skeleton families that it gives, each with other names that `--sensor` may use."""
    any_file: bool = False
    """Whether it is asked about every file that is no image and that no other sensor claims."""


@dataclass(frozen=True)
class DetectorSpec(Spec):
    """Registers a detector. The factory is a `Detector` subclass."""

    model: ModelSpec | None = None
    """A file that must be pulled before it can be the default."""
    rank: int | None = None
    """Of those that can run, the lowest is the default. None is never the default."""
    uses_shipped_weights: bool = False
    """Whether it does. The preset `classic` then takes another by default."""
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
    """Registers an annotator. The factory is an `Annotator` subclass."""

    uses_shipped_weights: bool = False
    """Whether it does. The preset `classic` then does without it."""


@dataclass(frozen=True)
class DatasetSpec(Spec):
    """Registers a data set's layout. The factory takes a `Path` and returns a `Dataset`."""


@dataclass(frozen=True)
class CalibratorSpec(Spec):
    """Registers a calibrator. The factory is a `Calibrator` subclass."""


@dataclass(frozen=True)
class RuleSpec(Spec):
    """Registers a fusion rule. The factory is a `Rule` subclass."""


@dataclass(frozen=True)
class CommandSpec(Spec):
    """Registers a command: a Typer function. A space in its name puts it in a group."""


class Hooks:
    """The functions that a plugin may write."""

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
