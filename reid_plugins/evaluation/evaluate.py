"""`evaluate`: runs a data set's protocol, and writes its report and scores."""

import logging
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..contracts.dataset import Dataset, Source
from ..contracts.errors import (
    ConfigError,
    InputError,
    OnError,
    raise_error,
    reported_as,
)
from ..host.config import ConfigSource
from ..host.plugins import Host
from ..io.files import FilePath
from ..io.outputs import write_private
from ..perception.pipeline import Pipeline, Progress
from ..scoring.calibrating import SiteCalibration
from .cautions import understood
from .described import DescribedSet
from .open_set import OpenSet, halves
from .ranking import TrialRunner, summarise
from .score_files import score_writer
from .site_calibration import calibrate

log = logging.getLogger(__name__)


def load_dataset(host: Host, name: str, path: FilePath) -> Dataset:
    factory = host.datasets.load(name)
    if not os.path.exists(path):
        raise ConfigError(f"{os.fspath(path)}: no such file or folder")
    with reported_as(InputError, f"{os.fspath(path)}: not readable as '{name}'"):
        dataset: Dataset = factory(Path(path))
    return dataset


def evaluate(
    dataset: str | Dataset,
    path: FilePath = ".",
    config: ConfigSource = None,
    *,
    preset: str | None = None,
    rerank: bool = False,
    open_set: bool = False,
    report: FilePath | None = None,
    scores: FilePath | None = None,
    calibration: SiteCalibration | None = None,
    host: Host | None = None,
    on_error: OnError = raise_error,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Measure each cue, and their fusion, on a data set that is given by name or as an object.

    `report` is an HTML page to write, and `scores` a CSV of the first trial's partial scores.
    """
    pipeline = Pipeline(config, preset, host)
    inputs: list[Source] = []
    if isinstance(dataset, str):
        dataset, inputs = load_dataset(pipeline.host, dataset, path), [path]
    inputs += [each.source for each in dataset.samples]
    pipeline.reader.check_outputs([(report, "HTML"), (scores, "CSV")], inputs)
    described = DescribedSet.read(pipeline, dataset, on_error, progress)
    site = calibration or SiteCalibration()
    runner = TrialRunner(described, site, rerank, leave_out=bool(report))
    if pipeline.rule.learns and not site.weights:
        runner.calibrate = lambda train: calibrate(described.only(train), site)[0]
    with ExitStack() as stack:
        runner.on_scores = stack.enter_context(score_writer(scores, described)) if scores else None
        outcomes = runner.run()
    result, decisions = summarise(described, outcomes) | understood(described), None
    for caution in result["cautions"]:
        log.warning("%s", caution)
    if open_set or report:
        if runner.calibrate:
            raise ConfigError("decisions under a learned rule need a calibrated gallery: give -g")
        decisions = OpenSet(described, halves(described), site)
        result["open_set"] = decisions.summary() if decisions else None
    if report:
        from .report import evaluation_page

        outcome = next(iter(outcomes.values()))
        write_private(report, evaluation_page(described, outcome, decisions, result).encode())
    return result
