"""The configuration: a YAML file, a mapping, or a preset."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..contracts.errors import ConfigError, unknown_name
from ..contracts.options import Options
from .networks import CPU, running_on

ModelT = TypeVar("ModelT", bound=BaseModel)
_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800, "mo": 30 * 86400}


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta) and value > timedelta():
        return value
    found = re.fullmatch(rf"(\d{{1,7}}(?:\.\d+)?) ?({'|'.join(_UNITS)})", str(value))
    if not found or not float(found[1]):
        raise ConfigError(f"'{value}' is not a duration such as 90s, 30min, 12h, 7d, 4w or 6mo")
    return timedelta(seconds=float(found[1]) * _UNITS[found[2]])


def parse_erasing_duration(value: object) -> timedelta:
    """Parse a duration after which data is erased. A bare `m` is refused as ambiguous."""
    duration, text = parse_duration(value), str(value)
    if text.endswith("m"):
        raise ConfigError(
            f"'{text}' is ambiguous: write {text}in for minutes or {text}o for months"
        )
    return duration


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
ErasingDuration = Annotated[timedelta, BeforeValidator(parse_erasing_duration)]
Lifetime = Annotated[
    timedelta, BeforeValidator(lambda v: timedelta.max if v == "forever" else parse_duration(v))
]
_EmptyIfNull = BeforeValidator(lambda value: {} if value is None else value)


class CueConfig(Options):
    """The host's settings for one cue. Any other key is an option of the cue itself."""

    model_config = ConfigDict(extra="allow")

    use: str | None = None
    preset: str | None = None
    lifetime: Lifetime | None = None
    required: bool = False
    weight: float = Field(default=1, gt=0)
    adapt: bool = True
    metric: str | dict[str, Any] | None = None


class FusionConfig(Options):
    rule: str = "evidence"
    normalise: Literal["z", "min-max", "tanh"] = "z"


class Travel(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    between: tuple[str, str]
    at_least: Duration


class WatchConfig(Options):
    detector: str | None = None
    tracker: str = "kalman"
    anonymous_for: ErasingDuration = timedelta(hours=24)
    travel: tuple[Travel, ...] = ()


class Config(Options):
    """All settings, as a frozen pydantic model. docs/config.md explains each key."""

    preset: str | None = None
    cues: dict[str, Annotated[CueConfig, _EmptyIfNull]] | None = Field(default=None, min_length=1)
    annotators: tuple[str, ...] | None = None
    calibrator: str = "logistic"
    fusion: Annotated[FusionConfig, _EmptyIfNull] = FusionConfig()
    false_match_rate: float = Field(default=0.01, gt=0, lt=1)
    enrolled_prior: float = Field(default=0.5, gt=0, lt=1)
    shortlist: int = Field(default=100, ge=10, le=10_000)
    keep_observations: bool = True
    retention: ErasingDuration | None = None
    providers: tuple[str, ...] = Field(default=CPU, min_length=1)
    threads: int = Field(default=1, ge=1, le=256)
    watch: Annotated[WatchConfig, _EmptyIfNull] = WatchConfig()
    _file: str | None = None

    @property
    def file(self) -> str | None:
        """The file that it was read from, if any."""
        return self._file

    @property
    def is_classic(self) -> bool:
        """Whether all of its cues have the preset that promises to use no shipped weights."""
        presets = [each.preset or self.preset for each in (self.cues or {}).values()]
        return set(presets or [self.preset]) == {"classic"}

    def networks(self) -> AbstractContextManager[None]:
        """Inside this, `open_network` uses this config's providers and threads."""
        return running_on(self.providers, self.threads)

    @contextmanager
    def labelling_errors(self) -> Iterator[None]:
        """Put the file's name before each `ConfigError` that is raised inside."""
        try:
            yield
        except ConfigError as error:
            raise ConfigError(f"{self._file}: {error}" if self._file else str(error)) from None


ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str] | None


def load_config(source: ConfigSource = None, preset: str | None = None) -> Config:
    """Read and check a config. `preset`, if given, replaces the one in the source."""
    if isinstance(source, Config):
        config = source
    elif isinstance(source, str | os.PathLike):
        config = read_settings(source, Config)
        config._file = os.fspath(source)
    else:
        config = validated(Config, source or {}, "config")
    return config if preset is None else config.model_copy(update={"preset": preset})


def read_settings(path: str | os.PathLike[str], model: type[ModelT]) -> ModelT:
    """Read a YAML file into a pydantic model, or raise a `ConfigError` that names the fault."""
    from .yaml_files import read_yaml

    return validated(model, read_yaml(Path(path)), os.fspath(path))


def validated(
    model: type[ModelT], values: object, where: str, also: tuple[str, ...] = ()
) -> ModelT:
    """Build a pydantic model, or raise a `ConfigError` that names `where` and the wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            path, message = problem["loc"], problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                owner: Any = model
                for key in path[:-1]:
                    field = getattr(owner, "model_fields", {}).get(key)
                    owner = field.annotation if field else owner
                    owner = get_args(owner)[0] if isinstance(key, int) else owner
                valid = [*getattr(owner, "model_fields", ()), *also]
                path, message = path[:-1], unknown_name("key", path[-1], valid)
            elif problem["type"] == "model_type":
                message = "expected keys with values"
            problems.append(": ".join(filter(None, (".".join(map(str, path)), message))))
        raise ConfigError(f"{where}: {'; '.join(problems)}") from None
