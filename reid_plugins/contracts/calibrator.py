"""The calibrator, which learns how a cue's scores become log-likelihood ratios."""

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
    """The mean of the impostor scores: those between different people."""
    deviation: float = Field(gt=0)
    """Their standard deviation."""
    separation: float = Field(ge=0)
    """How many deviations higher a genuine pair scores, at full quality."""
    reliability: float = Field(default=0.9, gt=0, lt=1)
    """The share of true matches that the cue sees at all; it sets the floor on evidence."""
    calibrator: str = "logistic"
    """The name of the calibrator that made `terms`."""
    terms: dict[str, float] = {}  # noqa: RUF012
    """That calibrator's numbers. Without any, scores are taken to be normal."""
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
        """Read a calibration of an earlier release, and fold its two margins in."""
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
    """Scored pairs of a probe and a template, with side information, as arrays of one shape."""

    standard: Floats
    """The normalised score: between different people, its mean is 0 and its deviation 1."""
    quality: Floats
    """0 to 1: the root of the product of both templates' qualities and the score's support."""
    same_camera: Mask
    """Whether one camera saw both, or may have."""

    def take(self, which: Mask | Integers) -> "Pairs":
        """The pairs at these indices, or under this mask."""
        return Pairs(self.standard[which], self.quality[which], self.same_camera[which])

    @property
    def separation(self) -> float:
        """The standard score of these genuine pairs at full quality, by least squares."""
        return max(0.0, float(self.standard @ self.quality / (self.quality @ self.quality + 1e-9)))


class Calibrator:
    """Base class of calibrators: write both methods. The host adds age and reliability."""

    def fit(self, genuine: Pairs, impostors: Pairs, people: int) -> Mapping[str, float]:
        """Learn from flat pairs of so many people, and give at least one number by name."""
        raise NotImplementedError(f"{type(self).__name__} has no fit method")

    def evidence(self, pairs: Pairs, terms: Mapping[str, float]) -> Floats:
        """The natural log likelihood ratio of each pair; anything where its score is NaN."""
        raise NotImplementedError(f"{type(self).__name__} has no evidence method")
