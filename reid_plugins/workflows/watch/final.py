"""Who each track was in the end, for the files that are written once `watch` has finished."""

import bisect
from collections import defaultdict
from collections.abc import Iterable

from ...contracts.errors import StoreError
from ...io.tracks import Row
from ...storage.visits import Identity, Visits
from .describing import BLINK_SECONDS
from .events import Event


class FinalIdentities:
    """Follows revisions, renames, merges and erasures until it is first asked about a person."""

    def __init__(self, visits: Visits) -> None:
        self._visits, self._people, self._names = visits, dict[int, Identity](), dict[int, str]()
        # A sensor may give a track's id to someone else once it has ended.
        self._ends = defaultdict[tuple[int, str], list[tuple[float, int | None, bool]]](list)

    def take(self, feed: int, events: Iterable[Event]) -> None:
        for event in events:
            if event.sighting and event.event in ("left", "revised"):
                self._people |= self._visits.owners([event.sighting])
            if event.event == "left":
                is_stray = not event.sighting and event.seconds < BLINK_SECONDS
                self._ends[feed, event.track].append((event.time, event.sighting, is_stray))

    def person_in(self, feed: int, row: Row) -> str | None:
        """Their name or anonymous id; "" for someone with neither, and None for a stray box."""
        ends = self._ends[feed, row.track]
        index = bisect.bisect_left(ends, row.time, key=lambda each: each[0])
        _, sighting, is_stray = ends[index] if index < len(ends) else (0, None, False)
        if sighting is None or sighting not in self._people:
            return None if is_stray else ""
        if sighting not in self._names:
            self._names[sighting] = self._name_of(self._people[sighting])
        return self._names[sighting]

    def _name_of(self, before: Identity) -> str:
        try:
            now = self._visits.identity(before.uid)
        except StoreError:
            return before.name
        return now.name if now else before.name if before.has_expired else ""
