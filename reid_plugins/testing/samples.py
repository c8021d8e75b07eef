"""Observations to check cues on, with every modality."""

import functools
from pathlib import Path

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
    return tuple((each.person, read(each.source, ReadOptions(), raise_error)) for each in samples)
