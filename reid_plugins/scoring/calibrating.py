"""Step 2, calibrate: from normalised scores to evidence, a log-likelihood ratio."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.calibrator import Calibration, Calibrator, Pairs
from ..contracts.options import Options
from ..host.plugins import Host

SMALLEST_COHORT = 8
"""An uncalibrated cue adds no evidence until this many people have its templates."""
_UNPROVEN_SEPARATION, _UNPROVEN_RELIABILITY, _UNPROVEN_RELIABILITY_ALONE = 3.5, 0.03, 0.5
_LARGEST_EXPONENT = 500


@dataclass(frozen=True)
class CueEvidence:
    """One cue's scores and evidence for probes × people; `score` is NaN where it has none."""

    score: Floats
    standard: Floats
    evidence: Floats
    strength: Floats
    """How much the cue can say of such a pair, whatever it does say."""

    def placed(self, rows: Integers, columns: Integers, shape: tuple[int, int]) -> "CueEvidence":
        """Spread these rows and columns out in larger arrays, with no evidence elsewhere."""
        if self.score.shape == shape:
            return self
        arrays = [np.full(shape, fill, float) for fill in (np.nan, np.nan, 0, 0)]
        for whole, part in zip(arrays, vars(self).values(), strict=True):
            whole[np.ix_(rows, columns)] = part
        return CueEvidence(*arrays)


def freshness(age: Floats, lifetime: float) -> Floats:
    """The chance that a template still holds. It falls fast, and then slowly: clothes come back."""
    return np.asarray((1 + (math.e**2 - 1) * np.nan_to_num(abs(age)) / lifetime) ** -0.5)


def to_evidence(
    host: Host,
    known: Calibration,
    scores: Floats,
    pairs: Pairs,
    fresh: Floats | float = 1,
    starts: Integers | None = None,
) -> CueEvidence:
    """Turn scores of probes × templates into evidence for probes × people.

    `starts` gives each person's first template, if some have several.
    """
    if known.terms:
        ratios = host.calibrators.build(known.calibrator).evidence(pairs, known.terms)
    else:
        ratios = normal_evidence(known, pairs)
    # With chance `holds` the ratio applies; otherwise the same person scores as a stranger does.
    holds, is_known = known.reliability * fresh, np.isfinite(scores)
    gain = np.expm1(np.minimum(ratios, _LARGEST_EXPONENT), dtype=np.float64) * holds
    gain[~is_known] = 0
    parts = [scores, pairs.standard, known.separation * pairs.quality * np.sqrt(holds) * is_known]
    if starts is not None and len(starts) < scores.shape[1]:
        # The probe may resemble any one of a person's templates, so their ratios are averaged.
        counts = np.add.reduceat(is_known, starts, axis=1, dtype=int)
        gain = np.add.reduceat(gain, starts, axis=1) / counts.clip(1)
        parts = [np.fmax.reduceat(each, starts, axis=1) for each in parts]
    return CueEvidence(parts[0], parts[1], np.log1p(gain), np.nan_to_num(parts[2]))


def normal_evidence(known: Calibration, pairs: Pairs) -> Floats:
    """The log-likelihood ratio if genuine and impostor scores are both normal."""
    separation, z, power = known.separation * pairs.quality, pairs.standard, max(known.tail, 0.02)
    drawn_in = np.minimum(z, 1) + (np.maximum(z, 1) ** power - 1) / power
    return np.asarray(separation * (drawn_in - separation / 2))


def unproven_calibration(impostors: Floats, genuine: Floats, is_alone: bool) -> Calibration:
    """A cautious calibration for a cue without one. `is_alone` if no other has one."""
    mean, deviation = float(impostors.mean()), max(float(impostors.std()), 1e-6)
    if len(genuine) >= SMALLEST_COHORT:
        # People enrolled twice show what it can do, on pairs easier than those to come.
        proven = (float(np.median(genuine)) - mean) / deviation - len(genuine) ** -0.5
        separation, reliability = float(np.clip(0.8 * proven, 0, 4)), 0.8
    else:
        # It may be noise, so only a striking score counts.
        separation = _UNPROVEN_SEPARATION
        reliability = _UNPROVEN_RELIABILITY_ALONE if is_alone else _UNPROVEN_RELIABILITY
    return Calibration(
        mean=mean, deviation=deviation, separation=separation, reliability=reliability
    )


def fit_calibration(
    host: Host, name: str, scale: Calibration, pairs: Pairs, is_genuine: Mask, people: int
) -> Calibration:
    """Fit the calibrator `name` to flat pairs of so many people, normalised by `scale`."""
    own, others = pairs.take(is_genuine), pairs.take(~is_genuine)
    # Rehearsals prefer genuine pairs from two cameras. That must not make one camera evidence.
    repeats = np.resize(np.arange(len(own.quality)), 10 * len(own.quality))
    same = np.random.default_rng(0).choice(others.same_camera, len(repeats))
    own = Pairs(own.standard[repeats], own.quality[repeats], same)
    calibrator: Calibrator = host.calibrators.build(name)
    terms = {key: round(float(v), 3) for key, v in calibrator.fit(own, others, people).items()}
    return scale.model_copy(
        update={"separation": round(own.separation, 3), "calibrator": name, "terms": terms}
    )


class SiteCalibration(Options):
    """What `calibrate` learns about a site: plain numbers, and nobody's templates."""

    # Earlier releases also stored `apart`, which the cohort now gives.
    model_config = ConfigDict(extra="ignore")

    cues: dict[str, Calibration] = {}  # noqa: RUF012
    """By fingerprint, so that it lapses when a cue's options or weights change."""
    weights: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """By rule and fingerprint. Those under "evidence" weigh the evidence itself."""
    camera_means: dict[str, dict[str, list[float]]] = {}  # noqa: RUF012
    """By fingerprint and camera: the mean of many people's vectors."""
    fitted: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """What cues have learned in `fit`, by their fingerprint and options."""
