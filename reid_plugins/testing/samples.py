"""Observations to check cues on, with every modality."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.observation import Observation
from ..contracts.sensor import ReadOptions
from ..host import Host
from ..pipeline import raise_error
from ..reading.reader import Reader


@functools.cache
def sample_observations() -> tuple[tuple[str, Observation], ...]:
    """Simulated people, each seen more than once, as (name, observation)."""
    host = Host()
    samples = host.datasets.load("simulated")(Path()).samples
    read = Reader(host).read
    seen = ((each.person, read(each.source, ReadOptions(), raise_error)) for each in samples)
    return tuple((name, replace(each, sightlines=_sightlines(each))) for name, each in seen)


def _sightlines(observation: Observation) -> Floats:
    """As a calibrated ordinary camera would give them: to the floor below the crown, and to it."""
    assert observation.floor is not None
    up, lines = observation.floor[:3], []
    for view in observation.depths:
        points = view.points()[view.depth > 0]
        crown = points[np.nanargmax(points @ up)]
        lines.append([crown - up * (crown @ up + observation.floor[3]), crown])
    return np.array(lines)
