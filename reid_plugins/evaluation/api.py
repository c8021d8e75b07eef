"""`evaluate`, for Python and the command line."""

import os
from pathlib import Path
from typing import Any

from ..config import ConfigSource
from ..contracts.dataset import Dataset
from ..errors import ConfigError, InputError, ReidError, explain
from ..host import Host
from ..matching.site import SiteCalibration
from ..pipeline import OnError, Pipeline, Progress, raise_error
from .ranking import DescribedSet, run_trials, summarise


def load_dataset(host: Host, name: str, path: str | os.PathLike[str]) -> Dataset:
    factory = host.datasets.load(name)
    if not os.path.exists(path):
        raise ConfigError(f"{os.fspath(path)}: no such file or folder")
    try:
        dataset: Dataset = factory(Path(path))
    except ReidError:
        raise
    except Exception as error:
        raise InputError(
            f"{os.fspath(path)}: not readable as '{name}': {explain(error)}"
        ) from error
    return dataset


def evaluate(
    dataset: str | Dataset,
    path: str | os.PathLike[str] = ".",
    config: ConfigSource = None,
    *,
    preset: str | None = None,
    host: Host | None = None,
    on_error: OnError = raise_error,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """The figures of each cue and of their fusion on a data set, given by name or as an object."""
    pipeline = Pipeline(config, preset, host)
    if isinstance(dataset, str):
        dataset = load_dataset(pipeline.host, dataset, path)
    described = DescribedSet(pipeline, dataset, on_error, progress)
    return summarise(described, run_trials(described, SiteCalibration()))
