"""Keeps each track's identity and state, through new evidence and users' changes."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ...host.config import Config
from ...scoring.deciding import WORTH_A_LOOK
from ...scoring.result import Term
from ...storage.loading import GalleryEntry
from ...storage.records import Record
from ...storage.reviews import Leads
from ...storage.schema import among, observations
from ...storage.visits import Identity, Visits
from ..identify import Identifier
from .clustering import TrackClusterer
from .feeds import TrackUpdate
from .naming import TrackNamer

# Each look is a chance to name a stranger, so those before the last get a share of the rate.
_EARLY_SHARE = 0.25
# The latest tracks are decided anew each time their number has grown by this much.
_GROWTH, _REVISED, _REMEMBERED = 0.25, 256, 4096
_UNDESCRIBED = "The track is too short to describe, or no cue can use it."


class State(enum.Enum):
    """How settled a track's identity is."""

    FOLLOWED = enum.auto()
    """Nothing is stored, and its identity is provisional."""
    STORED = enum.auto()
    """It has a sighting, which new evidence may give to someone else."""
    FIXED = enum.auto()
    """A user has said who it is, or it was watched before."""
    FORGOTTEN = enum.auto()
    """Its person was erased, so nothing more is stored."""


@dataclass(frozen=True)
class Assignment:
    """The identity given to a track, with its evidence or the reason for having no name."""

    identity: str | None = None
    is_anonymous: bool = False
    probability: float | None = None
    cues: dict[str, Term] = field(default_factory=dict)
    reason: str | None = None
    abstained: dict[str, str] = field(default_factory=dict)
    is_new: bool = False
    """Whether its anonymous id is yet to be stored."""
    doubts: Leads = ()
    """The named people whom it leaves in doubt."""


@dataclass(eq=False)
class Track:
    """One person's passage through one camera."""

    camera: str
    source: str
    is_placed: bool
    """Whether the user named its camera."""
    name: str
    start: float
    end: float
    offset: float = 0
    """Seconds from the start of its source."""
    state: State = State.FOLLOWED
    assignment: Assignment = Assignment()
    person: Identity | None = None
    """Of its verdict."""
    sighting: int | None = None
    reported: str | None = None
    """The identity in its last event."""

    @property
    def span(self) -> GalleryEntry:
        name, place = self.assignment.identity or "", (self.source, self.camera)
        return GalleryEntry(*place, self.start, {}, name=name, seconds=self.end - self.start)


class IdentityAssigner:
    """Names tracks or clusters them, stores them as sightings, and revises them."""

    def __init__(self, config: Config, visits: Visits, identifier: Identifier) -> None:
        self._visits, self._identifier, self._namer = (
            visits,
            identifier,
            TrackNamer(config, identifier, visits),
        )
        self._clusterer = TrackClusterer(config, identifier, visits, self._namer)
        self.in_view: dict[tuple[int, str], Track] = {}
        self.gone: list[Track] = []
        """The latest that have left and are stored."""
        self._erased, self._count, self._revised_at = visits.last_erasure(), 0, 0

    def update(self, track: Track, update: TrackUpdate) -> None:
        """Decide on a track from its new templates. Other tracks' identities may change too."""
        if track.state is State.FORGOTTEN:
            return
        if not update.probe:
            if not track.assignment.identity:
                track.assignment = Assignment(reason=_UNDESCRIBED, abstained=update.abstained)
            return
        share = 1 if update.is_last else _EARLY_SHARE
        record = update.record and replace(update.record, seconds=track.end - track.start)
        if record and track.sighting:
            self._visits.update(track.sighting, record)
            self._revise([track], share)
        elif not (record and self._is_replayed(track, record)):
            seen = replace(track.span, results=update.probe.results, name="")
            self._follow(
                track, replace(seen, digest=record.digest) if record else seen, record, share
            )
        track.assignment = replace(
            track.assignment, abstained=track.assignment.abstained | update.probe.abstentions
        )
        if not update.is_last:
            name = track.assignment.identity
            track.person = self._visits.identity(name) if name else None
        elif track.sighting:
            if track.assignment.doubts:
                self._visits.ask(track.sighting, track.assignment.doubts)
            self.gone, self._count = [*self.gone[1 - _REMEMBERED :], track], self._count + 1
            if self._count - self._revised_at >= min(_REVISED, _GROWTH * self._revised_at):
                self.revise()

    def revise(self) -> None:
        """Decide the latest tracks anew and together, with all that is known of the site."""
        if self._count > max(1, self._revised_at):
            self._revised_at = self._count
            self._revise(self.gone[-_REVISED:], 1)

    def catch_up(self) -> bool:
        """Apply users' renames, merges, enrollments and erasures. Says if there were any."""
        before, self._erased = self._erased, self._visits.last_erasure()
        if before != self._erased:
            self._read_back(by_a_user=True)
        return before != self._erased

    def _is_replayed(self, track: Track, record: Record) -> bool:
        """Whether the track was stored before. If so, it takes that identity."""
        if not (earlier := self._visits.with_digest(record.digest)):
            return False
        track.state, track.sighting = State.FIXED, earlier.id
        is_anonymous = earlier.expires is not None
        reason = "It was watched before, and got no name then." if is_anonymous else None
        track.assignment = Assignment(earlier.name, is_anonymous, reason=reason)
        if record.is_dated or track.is_placed:
            track.sighting = self._visits.add(
                replace(record, name=earlier.name, is_reference=False)
            )
        return True

    def _follow(
        self, track: Track, seen: GalleryEntry, record: Record | None, share: float
    ) -> None:
        merges: dict[str, str] = {}
        if track.state is State.FOLLOWED:
            beside = (each for each in self.in_view.values() if each is not track)
            [assignment], merges = self._decide([seen], share, beside)
            is_shown = record or not assignment.is_new
            track.assignment = (
                assignment if is_shown else replace(assignment, identity=None, is_anonymous=False)
            )
        if not (record and (name := track.assignment.identity)):
            return
        own = replace(record, name=name, is_reference=track.assignment.is_anonymous)
        if not (sighting := self._visits.add(own, is_new=track.assignment.is_new)):
            # That person has been renamed or erased this moment.
            track.state = State.FOLLOWED
            self._follow(track, seen, record, share)
            return
        track.sighting = sighting
        track.state = State.STORED if track.state is State.FOLLOWED else track.state
        if merges:
            self._visits.regroup([], merges)
            self._read_back(by_a_user=False)

    def _revise(self, tracks: Iterable[Track], share: float) -> None:
        own = {
            each.sighting: each for each in tracks if each.sighting and each.state is State.STORED
        }
        loaded = self._identifier.load(among(observations.c.id, own))
        if not (seen := [each for each in loaded if each.name == own[each.id].assignment.identity]):
            return
        beside = (t for t in self.in_view.values() if t.sighting and t.sighting not in own)
        assignments, merges = self._decide(seen, share, beside)
        moves = []
        for each, assignment in zip(seen, assignments, strict=True):
            track = own[each.id]
            track.assignment = replace(assignment, abstained=track.assignment.abstained)
            if assignment.identity and assignment.identity != each.name:
                moves.append((each, assignment.identity, assignment.is_anonymous))
        if moves or merges:
            self._visits.regroup(moves, merges)
            self._read_back(by_a_user=False)

    def _decide(
        self, tracks: Sequence[GalleryEntry], share: float, beside: Iterable[Track]
    ) -> tuple[list[Assignment], dict[str, str]]:
        """Name the tracks, and cluster the rest. Also gives the anonymous ids to merge."""
        excluded = self._namer.excluded(
            tracks, [each.span for each in beside if each.assignment.identity]
        )
        matches = self._namer.match(tracks, excluded, share)
        assignments = [
            Assignment(m.identity, False, m.probability, m.candidates[0].cues, None, m.abstained)
            if m.identity
            else Assignment(reason=m.reason, abstained=m.abstained)
            for m in matches
        ]
        if not (rows := [row for row, match in enumerate(matches) if not match.identity]):
            return assignments, {}
        links, merges = self._clusterer.group(
            [tracks[r] for r in rows], [excluded[r] for r in rows], share
        )
        for row, (name, is_new, probability, cues) in zip(rows, links, strict=True):
            match = matches[row]
            doubts = [] if cues else match.leads(WORTH_A_LOOK)
            assignments[row] = Assignment(
                name, True, probability, cues, match.reason, match.abstained, is_new, doubts
            )
        return assignments, merges

    def _read_back(self, by_a_user: bool) -> None:
        """Set each track's identity to what the gallery now says."""
        owners = self._visits.owners(
            [t.sighting for t in (*self.gone, *self.in_view.values()) if t.sighting]
        )
        self.gone = [each for each in self.gone if each.sighting in owners]
        # Which tracks a user has put together cannot be told, so evidence moves none that has left.
        for track in self.gone if by_a_user else ():
            track.state = State.FIXED
        for track in (*self.gone, *self.in_view.values()):
            before, now = track.person, owners.get(track.sighting or 0)
            if not now:
                track.state = State.FOLLOWED if track.state is State.STORED else track.state
                track.sighting, now = None, before and self._visits.identity(before.uid)
            track.person = now
            if before and not now:
                track.state = State.FOLLOWED if before.has_expired else State.FORGOTTEN
                track.assignment = Assignment(reason="That person has been erased.")
            elif now and now.name != track.assignment.identity:
                if by_a_user and (track.sighting or track.assignment.is_anonymous):
                    track.state = State.FIXED
                is_anonymous = now.expires is not None
                reason = track.assignment.reason if is_anonymous else None
                track.assignment = replace(
                    track.assignment, identity=now.name, is_anonymous=is_anonymous, reason=reason
                )
