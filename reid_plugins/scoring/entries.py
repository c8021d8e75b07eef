"""What scoring works on: described observations, and one cue's templates of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..contracts.arrays import Floats, Integers
from ..contracts.cue import Cue
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Template, Templates
from ..host.cues import Description


@dataclass(frozen=True, eq=False)
class Probe:
    """An observation's templates, camera and time, without its pixels."""

    source: str
    camera: str | None
    time: float
    """NaN if it is to count as fresh against every template."""
    results: Mapping[str, Description]
    body: int | None = None
    box: tuple[int, int, int, int] | None = None

    @staticmethod
    def of(observation: Observation, results: Mapping[str, Description], now: float) -> "Probe":
        time = now if observation.time is None else observation.time
        place = observation.body, observation.box
        return Probe(observation.source, observation.camera, time, results, *place)

    @property
    def abstentions(self) -> dict[str, str]:
        return {n: each.reason for n, each in self.results.items() if isinstance(each, Abstention)}


@dataclass(frozen=True, eq=False)
class Entries:
    """One cue's templates, with whose, when and where they are."""

    templates: Templates
    people: Integers
    times: Floats
    cameras: np.ndarray
    """Their names; empty where unknown."""
    _fitted: dict[int, Cue] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(cue: str, probes: Sequence[Probe], people: Integers | None = None) -> "Entries":
        """Collect a cue's templates from probes, by person. By default, probe i is person i."""
        people = np.arange(len(probes)) if people is None else people
        found = [each.results.get(cue) for each in probes]
        order = np.argsort(people, kind="stable").tolist()
        own = {row: each for row in order if isinstance(each := found[row], Template)}
        times = np.array([probes[row].time for row in own], float)
        cameras = np.array([probes[row].camera or "" for row in own], str)
        return Entries(Templates(own.values()), people[list(own)], times, cameras)

    def __len__(self) -> int:
        return len(self.templates)

    def take(self, rows: Integers) -> "Entries":
        parts = self.people[rows], self.times[rows], self.cameras[rows]
        return Entries(self.templates.take(rows), *parts)

    def same_camera(self, others: "Entries") -> Floats:
        """The chance for each pair that one camera saw both."""
        names = np.concatenate([[""], self.cameras, others.cameras])
        numbers = np.unique(names, return_inverse=True)[1]
        ours, theirs = numbers[1 : len(self) + 1, None], numbers[len(self) + 1 :]
        return np.where((ours == 0) | (theirs == 0), np.float32(1 / 3), ours == theirs)

    def fitted(self, cue: Cue) -> Cue:
        """The cue fitted on these. It is cached, since trials may share their training set."""
        if id(cue) not in self._fitted:
            self._fitted[id(cue)] = cue.fit(self.templates, self.people)
        return self._fitted[id(cue)]
