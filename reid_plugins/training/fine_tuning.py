"""`train`: hands a data set to a cue's trainer, and scores the result on people held out."""

import os
import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contracts.dataset import Dataset, Sample, Trial
from ..contracts.errors import ConfigError, InputError, OnError, raise_error
from ..contracts.observation import Observation
from ..contracts.sensor import ImageKind, ReadOptions
from ..contracts.training import Track, Training
from ..evaluation.evaluate import evaluate, load_dataset
from ..host.config import Config
from ..host.extras import import_extra
from ..host.plugins import Host
from ..io.outputs import write_private
from ..perception.reader import Reader

_MOST_HELD_OUT = 50


def split_people(dataset: Dataset, hold_out: int | None) -> tuple[list[Sample], list[Sample]]:
    """Samples to train on, and to score on. Neither has anyone whom the protocol tests."""
    tested = {dataset.samples[i].person for t in dataset.trials for i in (*t.gallery, *t.probes)}
    samples = [each for each in dataset.samples if each.person not in tested] or dataset.samples
    names = sorted({each.person for each in samples})
    count = min(_MOST_HELD_OUT, len(names) // 3) if hold_out is None else hold_out
    if len(names) - count < 2 or (hold_out is None and count < 2):
        raise InputError(f"{len(names)} people are too few to train on some and test on others")
    held = {names[index] for index in np.random.default_rng(0).permutation(len(names))[:count]}
    return [s for s in samples if s.person not in held], [s for s in samples if s.person in held]


def train(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    cue: str = "clothing",
    dataset: str = "folders",
    kind: ImageKind = "crop",
    hold_out: int | None = None,
    host: Host | None = None,
    on_error: OnError = raise_error,
    track: Track = lambda steps, label: steps,
    **settings: Any,
) -> dict[str, Any]:
    """Fine-tune a cue's network on labelled people, and score it on some who are held out.

    `settings` are fields of `Training`. A rerun carries on from the checkpoint beside `out`.
    """
    host, model = host or Host(), Path(out)
    if not (trainer := host.cues[cue].trainer):
        trainable = ", ".join(name for name, spec in host.cues.items() if spec.trainer)
        raise ConfigError(f"the cue '{cue}' has nothing to train; these have: {trainable}")
    if model.exists():
        raise ConfigError(f"{model} already exists: train does not overwrite")
    for module in ("torch", "onnx", "safetensors"):
        import_extra(module, "train")
    labelled = load_dataset(host, dataset, path)
    if kind != "crop":
        labelled = replace(labelled, samples=[replace(s, kind=kind) for s in labelled.samples])
    used, held = split_people(labelled, hold_out)
    # From scratch, no shipped network is opened, to find people or to compare with.
    is_free = bool(settings.get("from_scratch"))
    reader = Reader(host, config=Config(preset="classic" if is_free else None))
    held = [replace(s, source=seen) for s, seen in _read(held, reader, on_error, track)]

    def score(options: dict[str, Path]) -> dict[str, float] | None:
        config = {"cues": {cue: options}, "annotators": () if is_free else None}
        return _score(held, Config.model_validate(config), host, on_error)

    before = None if is_free else score({})
    numbers = {name: index for index, name in enumerate(sorted({each.person for each in used}))}
    observations = ((numbers[s.person], seen) for s, seen in _read(used, reader, on_error, track))
    checkpoint = model.with_name(f"{model.name}.checkpoint")
    task = Training(observations, checkpoint, track, **settings)
    write_private(model, pkgutil.resolve_name(trainer)(task))
    checkpoint.unlink(missing_ok=True)
    return {
        "model": str(model),
        "trained_on": len(numbers),
        "held_out": len({each.person for each in held}),
        "before": before,
        "after": score({"model": model}),
    }


def _read(
    samples: Sequence[Sample], reader: Reader, on_error: OnError, track: Track
) -> Iterator[tuple[Sample, Observation]]:
    for index in track(range(len(samples)), "Reading"):
        try:
            options = ReadOptions(kind=samples[index].kind)
            yield samples[index], reader.read(samples[index].source, options, on_error)
        except InputError as error:
            on_error(error)


def _score(
    samples: Sequence[Sample], config: Config, host: Host, on_error: OnError
) -> dict[str, float] | None:
    """Rank-1 and mAP with each person's first observation enrolled; None if nobody has two."""
    firsts = np.unique([each.person for each in samples], return_index=True)[1].tolist()
    if not (others := sorted(set(range(len(samples))) - set(firsts))):
        return None
    dataset = Dataset(samples, [Trial(firsts, others)], "")
    result = evaluate(dataset, config=config, host=host, on_error=on_error)
    return {key: result[key] for key in ("rank1", "map")}
