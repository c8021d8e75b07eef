"""The calibrator, which learns how scores become evidence, and what it leaves behind."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from .arrays import Floats, Integers, Mask
from .options import Options

_RETIRED = "drift", "tail_margin", "tail_elsewhere", "quality_power", "count_gain"


class Calibration(Options):
    """How a cue's scores become evidence. `reid calibrate` measures these numbers."""

    mean: float
    """Of the scores between different people."""
    deviation: float = Field(gt=0)
    separation: float = Field(ge=0)
    """How many deviations higher the same person scores, at full quality."""
    reliability: float = Field(default=0.9, gt=0, lt=1)
    """The share of true matches that the cue sees at all; it sets the floor on evidence."""
    calibrator: str = "logistic"
    terms: dict[str, float] = {}  # noqa: RUF012
    """The calibrator's. Without any, scores are taken to be normal, `separation` apart."""
    tail: float = Field(default=0.8, ge=0, le=3)
    """Without terms: the power that makes impostors' upper tail normal; under 1 if it is heavy."""

    @classmethod
    def shipped(cls, folder: Path, name: str) -> Self | None:
        """The entry `name` of the `calibration.json` that a plugin keeps in `folder`."""
        entry = json.loads((folder / "calibration.json").read_bytes()).get(name)
        return cls.model_validate(entry) if entry else None

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, values: Any) -> Any:
        """Galleries hold calibrations of earlier releases, with two margins that are kept."""
        if not (isinstance(values, dict) and values.keys() & _RETIRED):
            return values
        mean = values.get("mean", 0) + values.get("drift", 0) * values.get("deviation", 0) / 2
        tail = max(0, values.get("tail", 0.8) - values.get("tail_margin", 0))
        return {key: v for key, v in values.items() if key not in _RETIRED} | {
            "mean": mean,
            "tail": tail,
        }


@dataclass(frozen=True)
class Pairs:
    """Pairs of a probe and a template, as arrays of one shape."""

    standard: Floats
    """The normalised score: between different people, its mean is 0 and its deviation 1."""
    quality: Floats
    """0 to 1: the root of the product of both templates' qualities and the score's support."""
    same_camera: Mask
    """Whether one camera saw both, or may have."""

    def take(self, which: Mask | Integers) -> "Pairs":
        return Pairs(self.standard[which], self.quality[which], self.same_camera[which])

    @property
    def separation(self) -> float:
        """Of flat, genuine pairs: their standard score at full quality, by least squares."""
        return max(0.0, float(self.standard @ self.quality / (self.quality @ self.quality + 1e-9)))


class Calibrator:
    """Subclass this and write both methods. The host adds age, reliability and pooling."""

    def fit(self, genuine: Pairs, impostors: Pairs, people: int) -> Mapping[str, float]:
        """Plain numbers by name, at least one, from flat pairs of so many people."""
        raise NotImplementedError(f"{type(self).__name__} has no fit method")

    def evidence(self, pairs: Pairs, terms: Mapping[str, float]) -> Floats:
        """The natural log likelihood ratio of each pair; anything where its score is NaN."""
        raise NotImplementedError(f"{type(self).__name__} has no evidence method")
