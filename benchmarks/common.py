"""Finding data, timing, and cutting data sets down."""

import importlib.util
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from reid_plugins import Dataset, Host, Pipeline
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.evaluate import load_dataset
from reid_plugins.evaluation.ranking import TrialRunner, summarise
from reid_plugins.host.config import ConfigSource
from reid_plugins.io.files import natural_key
from servers import Postgres

REID = [sys.executable, "-m", "reid_plugins"]
_FOLDERS = {"utd-mhad": "utd_mhad"}


class MissingError(Exception):
    """A data set or model that a benchmark needs is not there."""


def find(name: str, variable: str = "REID_DATA") -> Path:
    """In the first of the variable's folders that has it."""
    for folder in filter(None, os.environ.get(variable, "").split(os.pathsep)):
        if (path := Path(folder, _FOLDERS.get(name, name))).exists():
            return path
    raise MissingError(f"{name} is in no folder of {variable}")


def dataset(name: str) -> Dataset:
    return load_dataset(Host(), name, find(name))


def describe(labelled: Dataset, config: ConfigSource = None, **options) -> DescribedSet:
    return DescribedSet.read(Pipeline(config), labelled, **options)


def with_people(described: DescribedSet, names: Container[str]) -> DescribedSet:
    """The same trials, testing only these people."""
    samples = described.dataset.samples

    def own(indices: list[int]) -> list[int]:
        return [index for index in indices if samples[index].person in names]

    trials = [
        replace(t, gallery=own(t.gallery), probes=own(t.probes)) for t in described.dataset.trials
    ]
    return with_trials(described, trials)


def with_trials(described: DescribedSet, trials: list) -> DescribedSet:
    return DescribedSet(
        described.pipeline, replace(described.dataset, trials=trials), described.probes
    )


def with_config(described: DescribedSet, config: ConfigSource) -> DescribedSet:
    """For settings that leave the templates as they are."""
    return DescribedSet(Pipeline(config), described.dataset, described.probes)


def figures(described: DescribedSet, **options: bool) -> dict:
    return summarise(described, TrialRunner(described, **options).run())


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(label: str, *shares: float, **values: float) -> None:
    cells = [" / ".join(f"{100 * share:.1f}" for share in shares)] if shares else []
    cells += [f"{name.replace('_', ' ')} {value:.4g}" for name, value in values.items()]
    print(f"  {label:<52}{', '.join(cells)}", flush=True)


def torchreid(*path: str) -> ModuleType:
    """One file of it: the package itself would import PyTorch."""
    package = importlib.util.find_spec("torchreid")
    if package is None:
        raise MissingError("torchreid is not installed")
    spec = importlib.util.spec_from_file_location(
        "peer", Path(package.origin).parent.joinpath(*path)
    )
    module = importlib.util.module_from_spec(spec)
    with warnings.catch_warnings(action="ignore"):
        spec.loader.exec_module(module)
    return module


def postgres(*settings: str, within: Path | None = None):
    if not Postgres.is_installed():
        raise MissingError("PostgreSQL with pgvector is not on the PATH")
    return Postgres(*settings, within=within)


def osnet() -> Path:
    return find("osnet_x0_25_msmt17.onnx", "REID_MODELS")


def beyond_development(described: DescribedSet) -> DescribedSet:
    """Without the people on whom settings were chosen."""
    people = sorted({each.person for each in described.dataset.samples}, key=natural_key)
    return with_people(described, set(people[len(people) // 2 :]))
