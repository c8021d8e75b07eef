"""Step 5: tracks into people, by average linkage under cannot-link constraints."""

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask

LARGEST = 12
"""A cluster counts as so many tracks at most, so that a regular costs no more than others."""


def average_linkage(
    evidence: Floats, least: float, groups: Integers, cannot_link: Mask
) -> Integers:
    """A cluster for each track. Tracks of one group start as one cluster.

    The two clusters with the highest mean evidence join, for as long as that is over `least`. A
    fragment is likelier someone's who is often seen, so the log ratio of their sizes is added.
    """
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = np.equal.outer(np.arange(len(sizes)), labels).astype(np.float64)
    links = members @ evidence @ members.T / np.outer(sizes, sizes)
    links[members @ (cannot_link | cannot_link.T) @ members.T > 0] = -np.inf
    np.fill_diagonal(links, -np.inf)
    while (gains := links + abs(np.subtract.outer(*[np.log(sizes.clip(max=LARGEST))] * 2))).max() > least:
        kept, gone = np.unravel_index(gains.argmax(), gains.shape)
        pair = [kept, gone]
        links[kept] = links[:, kept] = np.average(links[pair], axis=0, weights=sizes[pair])
        links[gone] = links[:, gone] = -np.inf
        labels[labels == gone], sizes[kept] = kept, sizes[pair].sum()
    return labels
