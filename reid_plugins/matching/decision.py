"""From evidence to a decision at a stated false-match rate."""

import math

import numpy as np

from ..config import Config
from ..contracts.arrays import Floats
from .fusing import Fused
from .result import Decision

_CLEAR_LEAD = 0.75
"""The share of all the enrolled people's likelihood that a match must hold."""


def probabilities(evidence: Floats, enrolled_prior: float, crowd: Floats) -> Floats:
    """For each person, that the probe is them and no other, nor a stranger."""
    top = max(0.0, evidence.max())
    odds = np.exp(evidence - top) * enrolled_prior / crowd.sum()
    return np.asarray(odds / (odds @ crowd + (1 - enrolled_prior) * np.exp(-top)))


def decide(fused: Fused, probe: int, leader: int, config: Config) -> tuple[Decision, float]:
    """About the person whom the fusion rule puts first; also their probability."""
    crowd = fused.crowd[probe]
    chances = probabilities(fused.total[probe], config.enrolled_prior, crowd)
    probability, enrolled = float(chances[leader]), float(chances @ crowd)
    if probability >= max(0.5, _CLEAR_LEAD * enrolled) and fused.total[probe, leader] > 0:
        # A stranger has as many chances to be named as there are people to compare with.
        rivals = fused.present[:, probe].any(axis=0) @ crowd
        if fused.stranger_chance(probe, leader) * rivals <= -math.log1p(-config.false_match_rate):
            return "match", probability
    # "Unknown" needs evidence too: the odds of being enrolled must have halved.
    prior_odds = config.enrolled_prior / (1 - config.enrolled_prior)
    return "unknown" if enrolled <= (1 - enrolled) * prior_odds / 2 else "undecided", probability
