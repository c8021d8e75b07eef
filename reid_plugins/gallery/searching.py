"""From a photo to the sightings of whoever it may show."""

from dataclasses import dataclass

from ..matching.matcher import Matcher, Probe
from ..matching.result import Candidate, Match
from ..pipeline import Described
from .roster import Roster, Sighting

# Odds of about 7 to 1: worth a look, though far from a match.
_WORTH_A_LOOK = 2.0


@dataclass(frozen=True)
class Search:
    match: Match
    found: list[tuple[Candidate, Sighting]]
    """Of the person matched; without a match, of each likely candidate, the likeliest first."""


def search(roster: Roster, matcher: Matcher, item: Described[None], top: int) -> Search:
    # Nobody knows when a photo was taken, so it is held against sightings of any age.
    probe = Probe.of(item.observation, item.results, now=float("nan"))
    [match] = matcher.match([probe], top)
    likely = [each for each in match.candidates if each.evidence >= _WORTH_A_LOOK]
    chosen = match.candidates[:1] if match.identity else likely
    return Search(
        match, [(each, seen) for each in chosen for seen in roster.sightings(each.identity)]
    )
