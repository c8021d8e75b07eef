"""From a photo to the sightings of whoever it may show."""

import contextlib
from dataclasses import dataclass

from ..errors import NotFoundError
from ..matching.matcher import Probe
from ..matching.result import Candidate, Match
from ..pipeline import Described
from .finder import Finder
from .roster import Roster, Sighting

# Odds of about 7 to 1: worth a look, though far from a match.
WORTH_A_LOOK = 2.0


@dataclass(frozen=True)
class Search:
    match: Match
    found: list[tuple[Candidate, Sighting]]
    """Of the person matched; without a match, of each likely candidate, the likeliest first."""


def search(roster: Roster, finder: Finder, item: Described[str], top: int) -> Search:
    # Nobody knows when a photo was taken, so it is held against sightings of any age.
    probe = Probe.of(item.observation, item.results, now=float("nan"))
    [match] = finder.match([probe], top, roster.reviews.held())
    likely = [each for each in match.candidates if each.evidence >= WORTH_A_LOOK]
    chosen = match.candidates[:1] if match.identity else likely
    found = []
    for each in chosen:
        with contextlib.suppress(NotFoundError):  # erased a moment ago
            found += [(each, seen) for seen in roster.sightings(each.identity)]
    return Search(match, found)
