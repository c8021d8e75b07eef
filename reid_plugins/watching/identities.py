"""Who each track is: an enrolled person, a stranger seen before, or a new one."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ..gallery.finder import Finder
from ..gallery.names import anonymous_name
from ..gallery.searching import WORTH_A_LOOK
from ..gallery.store import Record
from ..gallery.visits import Identity, Visits
from ..matching.matcher import Probe, entries_of
from ..matching.result import Candidate, Match, Term
from ..matching.scoring import means_by_camera
from ..matching.site import SiteCalibration
from ..pipeline import Pipeline
from .feeds import Look

# An anonymous id is no name, so joining two strangers may go wrong this many times as often.
_ANONYMOUS_LEEWAY = 5
_LAST_LOOKS_SHARE = 0.6
_TRACKS_REMEMBERED, _TRACKS_A_LESSON = 200, 4


@dataclass(eq=False)
class Visit:
    """One track, as far as it is known."""

    camera: str
    source: str
    start: float
    end: float
    offset: float = 0
    """Seconds from the start of its source."""
    is_timed: bool = True
    """False for a ready-cut track, of which nothing says who was beside it."""
    is_placed: bool = False
    """Whether the user named its camera."""
    looks: int = 0
    person: Identity | None = None
    """Whom `identity` named at the last look."""
    is_forgotten: bool = False
    identity: str | None = None
    is_anonymous: bool = False
    is_founder: bool = False
    """Whether its anonymous id was made for it."""
    probability: float | None = None
    cues: dict[str, Term] = field(default_factory=dict)
    may_be: list[Candidate] = field(default_factory=list)
    """The named people whom its last look left in doubt."""


class Identities:
    def __init__(self, pipeline: Pipeline, visits: Visits, finder: Finder) -> None:
        self._pipeline, self._visits, self._finder = pipeline, visits, finder
        self._gaps: dict[str, dict[str, float]] = defaultdict(dict)
        for travel in pipeline.config.watch.travel:
            for here, there in (travel.between, travel.between[::-1]):
                self._gaps[here][there] = travel.at_least.total_seconds()
        self._recent: dict[str, deque[tuple[Visit, Probe]]] = defaultdict(
            lambda: deque(maxlen=_TRACKS_REMEMBERED)
        )
        self._finished = 0

    def look(self, visit: Visit, look: Look, others: Iterable[Visit]) -> None:
        """Updates the visit. On settling, someone who is still nobody gets an anonymous id."""
        self._catch_up(visit)
        if look.probe and not visit.is_forgotten:
            self._look(visit, look.probe, look.record, look.is_last, others)
            visit.person = self._visits.identity(visit.identity) if visit.identity else None

    def _catch_up(self, visit: Visit) -> None:
        """With a rename or a merge. Nothing more is stored of someone erased while in view."""
        if not (before := visit.person):
            return
        if now := self._visits.identity(before.uid):
            visit.identity, visit.is_anonymous = now.name, now.expires is not None
        else:
            visit.is_forgotten = not before.has_expired
            visit.identity, visit.is_anonymous, visit.is_founder = None, False, False
            visit.person, visit.probability, visit.cues = None, None, {}

    def _look(
        self,
        visit: Visit,
        probe: Probe,
        record: Record | None,
        is_last: bool,
        others: Iterable[Visit],
    ) -> None:
        record = record and replace(record, seconds=visit.end - visit.start)
        visit.looks += 1
        # A recording that was watched before adds nothing, but for a new time or camera.
        if record and not visit.is_founder and (owner := self._visits.owner_of(record.digest)):
            visit.identity, visit.is_anonymous = owner
            visit.is_founder = not is_last
            if is_last and (record.is_dated or visit.is_placed):
                self._visits.add(replace(record, name=owner[0], is_reference=False), is_new=False)
            return
        self._decide(visit, probe, self._ruled_out(visit, others), is_last)
        if record and (is_last or not visit.identity):
            self._store(visit, record, is_last)
        if is_last:
            self._recent[visit.camera].append((visit, probe))
            self._finished += 1
            if self._finished % _TRACKS_A_LESSON == 0:
                self._learn()

    def _decide(self, visit: Visit, probe: Probe, ruled_out: set[str], is_last: bool) -> None:
        # Each look is a chance to name a stranger, so all of a track's looks share the rate.
        share = (
            _LAST_LOOKS_SHARE
            if is_last
            else (1 - _LAST_LOOKS_SHARE) / visit.looks / (visit.looks + 1)
        )
        if visit.is_founder and visit.identity:
            ruled_out.add(visit.identity)
        match = self._match(probe, ruled_out, share)
        leader = match.candidates[0] if match.candidates else None
        anonymous = self._visits.anonymous(match.candidates)
        is_anonymous = leader is not None and leader.identity in anonymous
        likely = (each for each in match.candidates if each.evidence >= WORTH_A_LOOK)
        visit.may_be = [each for each in likely if each.identity not in anonymous]
        if leader and is_anonymous and not visit.is_founder:
            # Its anonymous runners-up are most likely the same stranger, missed before.
            doubles = anonymous - {leader.identity}
            match = self._match(probe, ruled_out | doubles, share * _ANONYMOUS_LEEWAY)
        is_kept = leader and leader.identity == visit.identity and match.probability >= 0.5
        if leader and (is_kept or (match.identity and not (is_anonymous and visit.is_founder))):
            if visit.is_founder and visit.identity:
                self._visits.withdraw(visit.identity)
            visit.identity, visit.is_anonymous, visit.is_founder = (
                leader.identity,
                is_anonymous,
                False,
            )
            visit.probability, visit.cues = match.probability, leader.cues
        elif not visit.is_founder:
            visit.identity, visit.is_anonymous, visit.probability, visit.cues = (
                None,
                False,
                None,
                {},
            )

    def _match(self, probe: Probe, ruled_out: set[str], share: float) -> Match:
        config = self._pipeline.config
        rate = min(0.5, config.false_match_rate * share)
        return self._finder.match(
            [probe], 3, ruled_out, config.model_copy(update={"false_match_rate": rate})
        )[0]

    def _ruled_out(self, visit: Visit, others: Iterable[Visit]) -> set[str]:
        """Nobody is in two places of one picture, nor gets from camera to camera too soon."""
        if not visit.is_timed:
            return set()
        gaps, span = self._gaps[visit.camera], (visit.start, visit.end)
        # Two files of one camera may have the same start time only for want of a true one.
        stored = self._visits.around(*span, {visit.camera: 0}, visit.source)
        return (
            stored
            | self._visits.around(*span, gaps)
            | {
                other.identity
                for other in others
                if other is not visit and other.identity
                if _are_together(visit, other) or _are_within(visit, other, gaps.get(other.camera))
            }
        )

    def _store(self, visit: Visit, record: Record, is_last: bool) -> None:
        """Only the track that an anonymous id was made for is ever matched against."""
        may_be = visit.may_be if is_last else []
        if visit.identity:
            own = replace(record, name=visit.identity, is_reference=visit.is_founder)
            if self._visits.add(own, is_new=False, may_be=may_be if visit.is_founder else ()):
                return
        visit.identity = anonymous_name(record.digest)
        visit.is_anonymous, visit.is_founder, visit.probability, visit.cues = True, True, None, {}
        self._visits.add(replace(record, name=visit.identity), is_new=True, may_be=may_be)

    def _learn(self) -> None:
        """Each camera's look, and the scores of people seen together: neither needs a label."""
        visits, probes = zip(*(each for own in self._recent.values() for each in own), strict=True)
        people = np.unique([str(each.identity) for each in visits], return_inverse=True)[1]
        means = {
            cue.fingerprint: means_by_camera(entries_of(cue.name, probes, people)[1])
            for cue in self._pipeline.cues
            if cue.cue.is_vector and cue.settings.adapt
        }
        pairs = [
            (first[1], second[1])
            for own in map(list, self._recent.values())
            for index, first in enumerate(own)
            for second in own[index + 1 : index + 4]
            if _are_together(first[0], second[0])
        ]
        learned = {
            "camera_means": means,
            "apart": self._finder.apart(pairs[-_TRACKS_REMEMBERED:]),
        }
        self._visits.learn(SiteCalibration.model_validate(learned))


def _are_within(first: Visit, second: Visit, gap: float | None) -> bool:
    return gap is not None and first.start - gap <= second.end and second.start - gap <= first.end


def _are_together(first: Visit, second: Visit) -> bool:
    is_one_view = (first.camera, first.source) == (second.camera, second.source)
    return is_one_view and first.is_timed and _are_within(first, second, 0)
