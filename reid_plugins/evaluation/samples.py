"""Labelled observations that need no files, on which a cue can be tried."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.errors import raise_error
from ..contracts.observation import Observation
from ..contracts.sensor import ReadOptions
from ..host.plugins import Host
from ..perception.reader import Reader


@functools.cache
def sample_observations(
    dataset: str = "simulated", host: Host | None = None
) -> tuple[tuple[str, Observation], ...]:
    """People who are each seen more than once, as (name, observation), to check a cue on.

    `dataset` is one that needs no files. The default is simulated, with every built-in modality.
    """
    host = host or Host()
    read, samples = Reader(host).read, host.datasets.build(dataset, Path()).samples
    seen = ((each.person, read(each.source, ReadOptions(), raise_error)) for each in samples)
    return tuple((name, replace(each, sightlines=_sightlines(each))) for name, each in seen)


def _sightlines(observation: Observation) -> Floats | None:
    """As a calibrated ordinary camera would give them: to the floor below the crown, and to it."""
    if observation.floor is None or not observation.depths:
        return None
    up, lines = observation.floor[:3], []
    for view in observation.depths:
        points = view.points()[view.depth > 0]
        crown = points[np.nanargmax(points @ up)]
        lines.append([crown - up * (crown @ up + observation.floor[3]), crown])
    return np.array(lines)
