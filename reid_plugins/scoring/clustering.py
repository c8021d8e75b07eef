"""Step 5, cluster: tracks into people, by average linkage under cannot-link constraints."""

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask
from .deciding import threshold

# An anonymous id is no name, so joining two strangers may go wrong this many times as often.
_LEEWAY = 5
# However few ids there are yet, a track could be any of at least so many people.
_FEWEST_PEOPLE = 6
FRAGMENT_SECONDS, FRAGMENT_ODDS = 2.0, np.log(5)
"""A briefer track has mostly broken off another, which adds this to its evidence for any link."""


def link_threshold(ids: int, false_match_rate: float) -> float:
    return threshold(max(ids, _FEWEST_PEOPLE), _LEEWAY * false_match_rate)


def average_linkage(
    evidence: Floats, least: float, groups: Integers, cannot_link: Mask
) -> Integers:
    """A cluster for each track. Tracks of one group start as one cluster.

    The two clusters with the highest mean evidence join, for as long as that is over `least`.
    """
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = np.equal.outer(np.arange(len(sizes)), labels).astype(np.float64)
    links = members @ evidence @ members.T / np.outer(sizes, sizes)
    links[members @ (cannot_link | cannot_link.T) @ members.T > 0] = -np.inf
    np.fill_diagonal(links, -np.inf)
    while links.max() > least:
        kept, gone = pair = list(np.unravel_index(links.argmax(), links.shape))
        links[kept] = links[:, kept] = np.average(links[pair], axis=0, weights=sizes[pair])
        links[gone] = links[:, gone] = -np.inf
        labels[labels == gone], sizes[kept] = kept, sizes[pair].sum()
    return labels
