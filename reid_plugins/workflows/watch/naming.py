"""Gives tracks the names of enrolled people, under cannot-link constraints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...contracts.arrays import Mask
from ...host.config import Config
from ...scoring.deciding import WORTH_A_LOOK
from ...scoring.result import Match
from ...storage.loading import GalleryEntry
from ...storage.schema import is_anonymous, people
from ...storage.visits import Visits
from ..identify import Identifier

_ELSEWHERE = "The first candidate was another track at that time."


class TrackNamer:
    """Matches tracks against the named people, none of whom is in two places at once."""

    def __init__(self, config: Config, identifier: Identifier, visits: Visits) -> None:
        self._config, self._identifier, self._visits = config, identifier, visits
        self._travel = [
            (*each.between, each.at_least.total_seconds()) for each in config.watch.travel
        ]

    def cannot_link(self, first: Sequence[GalleryEntry], second: Sequence[GalleryEntry]) -> Mask:
        """Which pairs are two people: seen at once in one picture, or too far apart."""
        (start, end, camera, source), (starts, ends, cameras, sources) = map(
            _spans, (first, second)
        )
        start, end, camera, source = (each[:, None] for each in (start, end, camera, source))
        pause = np.maximum(starts - end, start - ends)
        # Two files of one camera may have the same start time only for want of a true one.
        forbidden = (camera == cameras) & (source == sources) & (pause <= 0)
        for here, there, seconds in self._travel:
            is_route = (camera == here) & (cameras == there) | (camera == there) & (cameras == here)
            forbidden |= is_route & (pause <= seconds)
        return np.asarray(forbidden)

    def excluded(
        self, tracks: Sequence[GalleryEntry], in_view: Sequence[GalleryEntry] = ()
    ) -> list[set[str]]:
        """The names that each track cannot have, by other tracks and reviewers' verdicts."""
        own, reach = {each.id for each in tracks}, max((s for *_, s in self._travel), default=0)
        others = [
            *in_view,
            *(each for each in self._visits.around(tracks, reach) if each.id not in own),
        ]
        rejected = self._visits.rejected(own)
        return [
            {others[column].name for column in np.flatnonzero(row)} | rejected[track.id]
            for track, row in zip(tracks, self.cannot_link(tracks, others), strict=True)
        ]

    def match(
        self, tracks: Sequence[GalleryEntry], excluded: Sequence[set[str]], share: float = 1
    ) -> list[Match]:
        """Match at a `share` of the false-match rate. Of two rivals, the likelier is named."""
        rate = {"false_match_rate": self._config.false_match_rate * share}
        matches = self._identifier.named(tracks, 3, excluded, self._config.model_copy(update=rate))
        named = [row for row, match in enumerate(matches) if match.identity]
        # A name passes from one track to another only on clearly better evidence.
        holds = [
            WORTH_A_LOOK * (t.name == m.identity) for t, m in zip(tracks, matches, strict=True)
        ]
        named.sort(key=lambda row: -matches[row].candidates[0].evidence - holds[row])
        forbidden = self.cannot_link(*[[tracks[row] for row in named]] * 2)
        for place, row in enumerate(named):
            rivals = (
                matches[named[each]].identity for each in np.flatnonzero(forbidden[place, :place])
            )
            if matches[row].identity in rivals:
                matches[row] = replace(
                    matches[row], decision="undecided", identity=None, reason=_ELSEWHERE
                )
        return matches

    def claim(self, anonymous: str) -> int:
        """Names an id's tracks that now match, and all if most get one name. Counts them."""
        tracks = self._identifier.load(people.c.name == anonymous, is_anonymous)
        excluded = self.excluded(tracks)
        names = [match.identity for match in self.match(tracks, excluded)]
        for name, count in Counter(filter(None, names)).items():
            if 2 * count > len(tracks):
                names = [
                    n or (None if name in b else name) for n, b in zip(names, excluded, strict=True)
                ]
        moves = [(track, name, False) for track, name in zip(tracks, names, strict=True) if name]
        return self._visits.regroup(moves, {}) if moves else 0


def _spans(tracks: Sequence[GalleryEntry]) -> list[np.ndarray]:
    """Starts, ends, cameras and sources. Ready-cut tracks get no times, so overlap nothing."""
    starts = np.array([each.time if each.seconds else np.nan for each in tracks], float)
    ends = starts + [each.seconds or 0 for each in tracks]
    places = [each.camera or "" for each in tracks], [each.source for each in tracks]
    return [starts, ends, *(np.array(each, str) for each in places)]
