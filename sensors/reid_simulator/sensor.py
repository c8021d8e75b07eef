"""The simulator behind an address, and as a data set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from reid_plugins import Dataset, Frame, ReadOptions, Sample, Sensor, Trial, validated

from .scene import Scene, Stage


def scene_at(address: str) -> Scene:
    """Of an address such as "simulator:people=1,2&camera=2&dark=true"."""
    values: dict[str, Any] = dict(parse_qsl(address.removeprefix("simulator:"), True))
    if "people" in values:
        values["people"] = [number for number in values["people"].split(",") if number]
    return validated(Scene, values, address)


class Simulator(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        return Stage(scene_at(source)).frames()


def dataset(_: Path) -> Dataset:
    samples = [
        Sample(f"simulator:people={person}&camera={camera}&fps=12", f"walker-{person}", str(camera))
        for camera in (1, 2)
        for person in range(1, 7)
    ]
    protocol = "Simulated walkers: enrolled at one camera, identified at another."
    return Dataset(samples, [Trial(range(6), range(6, 12))], protocol)
