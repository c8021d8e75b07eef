"""Gives an upper body a vector that can be compared with those of whole people.

The upper body fills only its own rows of the network's input, so each part lies where it does in a
whole crop. What the grey below adds to everyone is taken off, which leaves nothing in the vector
for an enrolled person's legs to agree or disagree with.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reid_plugins import Floats, Image

from .embedder import Embedder

MEANS = Path(__file__).with_name("weights") / "upper-bodies.npz"
"""For each shipped network, the mean vector of many people at each of `EXTENTS`."""
EXTENTS = (0.25, 0.35, 0.5, 0.7, 1.0)
WHOLE = 0.78
"""From this extent on, a crop is a detector's box that is a little short, and is used as it is."""


def embedded(
    embedder: Embedder, network: str | None, crops: Sequence[Image], extents: Floats
) -> tuple[Floats, Floats]:
    """The vectors, and the chance that each shows a person. `network` is None unless shipped."""

    def without_grey(views: Sequence[Image], shares: Floats) -> tuple[Floats, Floats]:
        vectors, is_person = embedder(views, shares.tolist())
        if network and shares.min() < 1:
            weights = np.array([np.interp(shares, EXTENTS, row) for row in np.eye(len(EXTENTS))])
            vectors -= weights.T @ _offsets(network)
        return vectors, is_person

    vectors, is_person = without_grey(crops, extents)
    if len(cut := np.flatnonzero(extents < 1)):
        # A second view, mirrored and larger, makes up for some of the doubt about the extent.
        mirrored = [np.ascontiguousarray(crops[row][:, ::-1]) for row in cut.tolist()]
        vectors[cut] += without_grey(mirrored, 1.2 * extents[cut])[0]
    return vectors, is_person


@functools.cache
def _offsets(network: str) -> Floats:
    with np.load(MEANS) as means:
        return np.asarray(means[network] - means[network][-1])
