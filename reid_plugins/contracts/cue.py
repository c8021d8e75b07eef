"""The cue: one way of telling people apart."""

import json
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from .arrays import Floats, Image, Integers
from .observation import Observation
from .template import Abstention, Scores, Template, Templates


class Options(BaseModel):
    """Base of every group of settings: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Calibration(Options):
    """How a cue's scores become evidence. `reid calibrate` measures these numbers."""

    mean: float
    """Of the scores between different people."""
    deviation: float = Field(gt=0)
    drift: float = Field(default=1.0, ge=0)
    """By how many deviations that mean may differ at another site."""
    tail: float = Field(default=0.8, ge=0, le=3)
    """The power that makes their upper tail normal; under 1 for a heavy one."""
    tail_margin: float = Field(default=0, ge=0, le=1)
    """Taken off that power, for a cue whose rare look-alikes a gallery is too small to show."""
    tail_elsewhere: float = Field(default=0, ge=0, le=1)
    """What `tail` gains, at full quality, between two cameras: look-alikes then share no light."""
    separation: float = Field(ge=0)
    """How many deviations higher the same person scores, at full quality on one template."""
    reliability: float = Field(default=0.9, gt=0, lt=1)
    """The share of true matches that the cue sees at all; it sets the floor on evidence."""
    quality_power: float = Field(default=0.5, ge=0)
    count_gain: float = Field(default=0.1, ge=0)
    """The share by which separation grows for each e-fold of a person's templates."""

    @classmethod
    def shipped(cls, folder: Path, name: str) -> Self | None:
        """The entry `name` of the `calibration.json` that a plugin keeps in `folder`."""
        entry = json.loads((folder / "calibration.json").read_bytes()).get(name)
        return cls.model_validate(entry) if entry else None


class Cue:
    """Subclass this and write `describe`; everything else has a default."""

    needs: ClassVar[tuple[str, ...]] = ("crops",)
    """Modalities that must all be present. One entry may be a choice: "faces or crops"."""
    uses: tuple[str, ...] = ()
    """Modalities that it does better with. Annotators add these, and `needs`, where they can."""
    options_model: ClassVar[type[Options]] = Options
    version: ClassVar[str] = "1"
    """Raise it when new templates cannot be compared with stored ones."""
    thread_safe: ClassVar[bool] = False
    """Whether several threads may be in `describe` at once."""
    lifetime: timedelta | None = None
    """The age at which a template is 1/e as likely to still hold."""
    calibration: Calibration | None = None

    def __init__(self, options: Any = None) -> None:
        self.options = self.options_model() if options is None else options

    def describe(self, observations: Sequence[Observation]) -> Sequence[Template | Abstention]:
        """One result for each observation. All of them hold what `needs` names."""
        raise NotImplementedError(f"{type(self).__name__} has no describe method")

    def compare(self, probes: Templates, gallery: Templates) -> Floats | Scores:
        """Probes × gallery; higher is more alike, NaN where it cannot say. Cosine by default."""
        return probes.unit @ gallery.unit.T

    def fit(self, templates: Templates, people: Integers) -> Self:
        """A cue whose `compare` has learned from labelled templates. Must not change `self`."""
        return self

    def draw(self, observation: Observation) -> Image | None:
        """A picture of what the cue sees, for reports and `reid draw`."""
        return None

    def fingerprint(self) -> str:
        """All that shapes a template besides the code: options, and a hash of any weights."""
        return str(self.options.model_dump_json(exclude_defaults=True))

    def earlier_fingerprints(self) -> Sequence[str]:
        """What `fingerprint` gave for these options in earlier releases.

        A gallery rebuilds such templates by itself, as it does those of a lower `version`.
        """
        return ()

    @property
    def is_vector(self) -> bool:
        """Whether comparison is the plain cosine, which the host can adapt to a site."""
        return type(self).compare is Cue.compare
