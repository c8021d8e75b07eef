"""What the shipped networks make of the grey that stands in for the rest of an upper body."""

import functools
from pathlib import Path

import numpy as np

from reid_plugins import Floats

MEANS = Path(__file__).with_name("weights") / "upper-bodies.npz"
"""For each network, the mean vector of many people at each of `EXTENTS`."""
EXTENTS = (0.25, 0.35, 0.5, 0.7, 1.0)
WHOLE = 0.78
"""From this extent on, a crop is a detector's box that is a little short, and is used as it is."""


def grey_offsets(network: str, extents: Floats) -> Floats:
    shares = np.array([np.interp(extents, EXTENTS, row) for row in np.eye(len(EXTENTS))]).T
    return np.asarray(shares @ _offsets(network))


@functools.cache
def _offsets(network: str) -> Floats:
    with np.load(MEANS) as means:
        return np.asarray(means[network] - means[network][-1])
