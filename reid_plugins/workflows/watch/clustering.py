"""Gives anonymous ids to unnamed tracks, by clustering them with each other and stored ones."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...contracts.arrays import Mask
from ...host.config import Config
from ...scoring.clustering import FRAGMENT_ODDS, FRAGMENT_SECONDS, average_linkage, link_threshold
from ...scoring.deciding import candidate, probabilities
from ...scoring.result import Term
from ...storage.loading import GalleryEntry
from ...storage.visits import Visits
from ..identify import Identifier
from .naming import TrackNamer


class Link(NamedTuple):
    """A track's anonymous id."""

    name: str
    is_new: bool
    probability: float | None
    """None for a track that is alone in it."""
    cues: dict[str, Term]


class TrackClusterer:
    """Applies `average_linkage` to new tracks and the stored tracks nearest to them."""

    def __init__(
        self, config: Config, identifier: Identifier, visits: Visits, namer: TrackNamer
    ) -> None:
        self._config, self._identifier, self._visits, self._namer = (
            config,
            identifier,
            visits,
            namer,
        )

    def group(
        self, tracks: Sequence[GalleryEntry], excluded: Sequence[set[str]], share: float
    ) -> tuple[list[Link], dict[str, str]]:
        """An anonymous id for each track, and which stored ids are to be merged."""
        rate = self._config.false_match_rate * share
        others, ids = self._identifier.neighbours(tracks, rate)
        fused = self._identifier.compared(pool := [*tracks, *others])
        is_fragment = np.array([0 < (each.seconds or 0) < FRAGMENT_SECONDS for each in pool])
        evidence = (fused.total + fused.total.T) / 2
        evidence += FRAGMENT_ODDS * (is_fragment[:, None] | is_fragment)
        groups = np.array([*range(-len(tracks), 0), *(each.person for each in others)])
        least = link_threshold(ids, rate)
        labels = average_linkage(
            evidence, least, groups, self._cannot_link(tracks, others, excluded)
        )
        links, merges, taken = dict[int, Link](), dict[str, str](), {each.name for each in others}
        # The largest cluster has the first choice of its members' ids.
        for label in np.argsort(-np.bincount(labels), kind="stable")[: len(set(labels))]:
            members = np.flatnonzero(labels == label)
            own = members[members < len(tracks)].tolist()
            # The id that most of them have, and of those the oldest, spares most revisions.
            votes = Counter(pool[each].name for each in members)
            ranked = sorted(members, key=lambda each: (-votes[pool[each].name], pool[each].person))
            stored = [pool[each].name for each in ranked if each >= len(tracks)]
            held = (pool[each].name for each in ranked if pool[each].expires is not None)
            unfit = taken.union(*(excluded[each] for each in own))
            kept = stored or [each for each in held if each not in unfit]
            name = kept[0] if kept else self._visits.free_name(pool[members[0]].digest, taken)
            merges |= {each: name for each in stored if each != name}
            taken.add(name)
            for row in own:
                links[row] = Link(name, not kept, None, {})
                if rest := members[members != row].tolist():
                    link = candidate(name, fused, row, rest)
                    odds = np.array([link.evidence, -np.inf])
                    [chance, _], _ = probabilities(odds, max(1, ids), self._config.enrolled_prior)
                    links[row] = Link(name, not kept, round(float(chance), 4), link.cues)
        return [links[row] for row in range(len(tracks))], merges

    def _cannot_link(
        self,
        tracks: Sequence[GalleryEntry],
        others: Sequence[GalleryEntry],
        excluded: Sequence[set[str]],
    ) -> Mask:
        pool, names = [*tracks, *others], np.array([each.name for each in others], str)
        forbidden, count = self._namer.cannot_link(pool, pool), len(tracks)
        for row, own in enumerate(excluded):
            forbidden[row, count:] |= np.isin(names, list(own))
        if len(ids := {each.person for each in others}) > 1:
            # Two ids may have been seen together on tracks that are not among their references.
            own_ids = {each.id for each in tracks}
            seen = [each for each in self._visits.latest(ids) if each.id not in own_ids]
            is_theirs = (names[:, None] == np.array([each.name for each in seen], str)).astype("f")
            forbidden[count:, count:] |= (
                is_theirs @ self._namer.cannot_link(seen, seen) @ is_theirs.T > 0
            )
        return forbidden
