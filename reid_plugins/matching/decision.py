"""From evidence to a decision at a stated false-match rate."""

import math

import numpy as np

from ..config import Config
from ..contracts.arrays import Floats
from .fusing import Fused
from .result import Decision

_CLEAR_LEAD = 0.75
"""The share of all the enrolled people's likelihood that a match must hold."""


def probabilities(evidence: Floats, enrolled_prior: float) -> Floats:
    """For each person along the last axis, that the probe is them and no other, nor a stranger."""
    top = evidence.max(axis=-1, keepdims=True).clip(0)
    odds = np.exp(evidence - top) * enrolled_prior / evidence.shape[-1]
    return np.asarray(
        odds / (odds.sum(axis=-1, keepdims=True) + (1 - enrolled_prior) * np.exp(-top))
    )


def decide(fused: Fused, probe: int, leader: int, config: Config) -> tuple[Decision, float]:
    """About the person whom the fusion rule puts first; also their probability."""
    chances = probabilities(fused.total[probe], config.enrolled_prior)
    probability, enrolled = float(chances[leader]), float(chances.sum())
    if probability >= max(0.5, _CLEAR_LEAD * enrolled) and fused.total[probe, leader] > 0:
        # A stranger has as many chances to be named as there are people to compare with.
        rivals = int(fused.present[:, probe].any(axis=0).sum())
        if fused.stranger_chance(probe, leader) * rivals <= -math.log1p(-config.false_match_rate):
            return "match", probability
    # "Unknown" needs evidence too: the odds of being enrolled must have halved.
    prior_odds = config.enrolled_prior / (1 - config.enrolled_prior)
    return "unknown" if enrolled <= (1 - enrolled) * prior_odds / 2 else "undecided", probability
