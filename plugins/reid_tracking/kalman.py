"""Tracking by detection: a constant-velocity Kalman filter, and Hungarian assignment.

The cost of a pair is the negative log-likelihood of the box under the track's motion, size and
colour histogram.
"""

import itertools
import math
from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from reid_plugins import (
    LOST_SECONDS,
    Detections,
    Floats,
    Frame,
    Image,
    Integers,
    TrackedBox,
    Tracker,
    box_pixels,
    overlaps,
)

_LOST_AT_THE_EDGE, _LOST_UNCONFIRMED = 0.6, 0.6
_LONGEST_BLINK = 1.0
_SURE, _SIGHTINGS_TO_CONFIRM = 0.5, 2
# A sequential test for what never moves: scores above the first count for a person, and those
# below against, until their log-odds add up to the second. Doubt is capped, so that it can lift.
_EVEN, _PROOF, _MOST_DOUBT = 0.62, 1.2, -3.0
# Lengths are in heights of the person, so they hold at any scale. Each is across and down.
_JITTER, _ACCELERATION, _SPEED = np.array([0.04, 0.035]), np.array([0.5, 0.25]), np.array([1, 0.5])
_SIZE_JITTER, _COLOUR_WEIGHT, _NEW_TRACK_COST = 0.1, 30.0, 11.0


@dataclass(eq=False)
class Track:
    """One person's filter: place and velocity, with a smoothed size and colour histogram."""

    centre: Floats
    size: Floats
    colours: Floats
    time: float
    seen: float
    id: int = 0
    """0 until it is confirmed."""
    sightings: float = 1
    evidence: float = 0
    """Of the test for what never moves."""
    is_doubted: bool = False
    """Found again after it was lost: one box may be another's, so the next has to bear it out."""
    detection: int = 0
    """The row of the detector's last box."""
    unreported: deque[tuple[int, Floats]] = field(default_factory=lambda: deque(maxlen=20))
    """Frame numbers and boxes from while it was unconfirmed or doubted."""
    start: Floats = field(init=False)
    found_at: Floats = field(init=False)
    """The detector's last box."""
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    variances: Floats = field(default_factory=lambda: np.array([_JITTER**2, (0, 0), _SPEED**2]))
    """Of place, of place with velocity, and of velocity."""

    def __post_init__(self) -> None:
        self.start = self.centre
        self.found_at = np.concatenate([self.centre - self.size / 2, self.centre + self.size / 2])

    @property
    def is_a_person(self) -> bool:
        """Signs and posts get middling scores too, but they never move."""
        has_moved = np.linalg.norm(self.centre - self.start) > 0.25 * self.size[1]
        is_proven = bool(has_moved) or self.evidence >= _PROOF
        return is_proven and self.sightings >= _SIGHTINGS_TO_CONFIRM

    @property
    def box(self) -> Floats:
        """The detector's own where there is one: the filter lags behind turns and camera moves."""
        if self.seen == self.time:
            return self.found_at
        return np.concatenate([self.centre - self.size / 2, self.centre + self.size / 2])

    def predict(self, time: float) -> None:
        step, self.time = time - self.time, time
        place, both, speed = self.variances
        noise = _ACCELERATION**2 * step
        self.centre = self.centre + step * self.velocity
        self.variances = np.array(
            [
                place + step * (2 * both + step * speed) + noise * step**2 / 3,
                both + step * speed + noise * step / 2,
                speed + noise,
            ]
        )

    def correct(self, box: Floats, score: float, colours: Floats, hidden: float) -> None:
        place, both, _ = self.variances
        total = place + (_JITTER * (1 + 2 * hidden)) ** 2
        miss = (box[:2] + box[2:]) / 2 - self.centre
        self.centre, self.velocity = (
            self.centre + place / total * miss,
            self.velocity + both / total * miss,
        )
        self.variances = self.variances - np.array([place**2, place * both, both**2]) / total
        blend = max(1 / (self.sightings + 1), 1 - math.exp(-(self.time - self.seen) / 0.3))
        self.size = self.size + blend * (1 - 0.7 * hidden) * (box[2:] - box[:2] - self.size)
        if hidden < 0.2 and score >= _SURE:
            self.colours = self.colours + max(1 / (self.sightings + 1), 0.1) * (
                colours - self.colours
            )
        self.sightings += 1 if score >= _SURE else 0.5
        self.is_doubted = self.time - self.seen > _LONGEST_BLINK and not self.is_doubted
        self.seen, self.found_at = self.time, box
        self.evidence = max(_MOST_DOUBT, self.evidence + _evidence_of(score))


class KalmanTracker(Tracker):
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = itertools.count(1)
        self._looked, self._corner = -math.inf, np.zeros(2)

    def update(self, frame: Frame, detections: Detections | None) -> list[TrackedBox]:
        time, boxes = frame.time, []
        self.tracks = [each for each in self.tracks if not self._has_ended(each, time)]
        for track in self.tracks:
            track.predict(time)
        if detections:
            # A depth image has no colours, so all boxes look alike in it.
            size = np.asarray(frame.depth).shape
            picture = frame.colour() if frame.colour else np.zeros((*size, 3), np.uint8)
            self._looked, self._corner = time, np.array(picture.shape[1::-1])
            self._associate(time, picture, detections)
        for track in self.tracks:
            is_in_view = track.seen == self._looked
            if is_in_view and track.id and not track.is_doubted:
                row = track.detection if detections else None
                boxes.append(TrackedBox(str(track.id), track.box, row, False, [*track.unreported]))
                track.unreported.clear()
                continue
            if is_in_view and detections:
                track.unreported.append((frame.number, track.box))
            if track.id and time - track.seen < _LONGEST_BLINK:
                boxes.append(TrackedBox(str(track.id), track.box, is_hidden=True))
        return boxes

    def _has_ended(self, track: Track, time: float) -> bool:
        if track.seen == self._looked:
            return time - track.seen > LOST_SECONDS
        is_inside = ((track.centre > 0) & (track.centre < self._corner)).all()
        patience = LOST_SECONDS if is_inside else _LOST_AT_THE_EDGE
        return time - track.seen > (patience if track.id else _LOST_UNCONFIRMED)

    def _associate(self, time: float, picture: Image, found: Detections) -> None:
        boxes, scores = found.boxes, found.scores
        if not len(boxes):
            return
        colours = np.array([_colours_of(picture, box) for box in boxes])
        covered = overlaps(boxes, boxes)[1] * (scores >= _SURE) * (1 - np.eye(len(boxes)))
        hidden, unclaimed = covered.max(axis=1), scores >= _SURE
        if self.tracks:
            gains = (_NEW_TRACK_COST - self._costs(time, found, colours, hidden)).clip(0)
            for row, column in zip(*_assigned(gains), strict=True):
                if gains[row, column] > 0:
                    track, unclaimed[column] = self.tracks[row], False
                    track.correct(boxes[column], scores[column], colours[column], hidden[column])
                    track.detection = int(column)
                    if not track.id and track.is_a_person:
                        track.id = next(self._ids)
        for box, own, score in zip(
            boxes[unclaimed], colours[unclaimed], scores[unclaimed], strict=True
        ):
            # A second box on someone who is already followed is no newcomer.
            present = np.reshape([each.box for each in self.tracks if each.seen == time], (-1, 4))
            shared = overlaps(box[None], present)[1], overlaps(present, box[None])[1].T
            if np.max(shared, initial=0) < 0.7:
                place = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
                self.tracks.append(Track(*place, own, time, time, evidence=_evidence_of(score)))

    def _costs(self, time: float, found: Detections, colours: Floats, hidden: Floats) -> Floats:
        """Tracks × boxes: less the log likelihood, up to a constant."""
        boxes = found.boxes
        centres, heights, variances, known, absence, is_new = map(
            np.array,
            zip(
                *(
                    (t.centre, t.size[1], t.variances[0], t.colours, time - t.seen, not t.id)
                    for t in self.tracks
                ),
                strict=True,
            ),
        )
        misses = ((boxes[:, :2] + boxes[:, 2:]) / 2 - centres[:, None]) / heights[:, None, None]
        spread = variances[:, None] + _JITTER**2
        # Heavy tails, since boxes jump when people meet.
        motion = 4 * np.log1p((misses**2 / spread).sum(axis=2) / 6)
        motion += np.log(spread / _JITTER**2).sum(axis=2) / 2
        growth = np.log((boxes[:, 3] - boxes[:, 1]) / heights[:, None])
        size = 4 * np.log1p(growth**2 / (_SIZE_JITTER + 0.05 * absence[:, None]) ** 2 / 8)
        unlike = 1 - known @ colours.T / np.linalg.norm(known, axis=1, keepdims=True)
        looks = _COLOUR_WEIGHT * (unlike - 0.1) * (1 - 0.5 * hidden)
        faint = (found.scores < _SURE) * (2 + 2 * absence[:, None])
        return np.asarray(motion + size + looks + faint + 1.5 * is_new[:, None])


def _assigned(gains: Floats) -> tuple[Integers, ...]:
    """The rows and columns of the pairs that gain the most together."""
    # Where nobody competes for a box, SciPy is not worth the half second that its import takes.
    if all(np.count_nonzero(gains, axis).max() < 2 for axis in (0, 1)):
        return np.nonzero(gains)
    from scipy.optimize import linear_sum_assignment

    return tuple(linear_sum_assignment(gains, maximize=True))


def _evidence_of(score: float) -> float:
    # Someone who sits bent over gets faint boxes for long, so these count little against them.
    bounded = min(max(float(score), _EVEN - 0.04), 0.99)
    return math.log(bounded / (1 - bounded) * (1 - _EVEN) / _EVEN)


_LEVELS = np.digitize(np.arange(256), (28, 56, 100, 165)).astype(np.intp)
_BANDS = np.repeat(np.arange(4), 6)[:, None] * 125


def _colours_of(picture: Image, box: Floats) -> Floats:
    """A coarse histogram of four bands down the middle of the box, as a unit vector."""
    inset = (box[2:] - box[:2]) * (0.22, 0.06)
    middle = picture[box_pixels(np.concatenate([box[:2] + inset, box[2:] - inset]), picture.shape)]
    bins = _LEVELS[np.asarray(cv2.resize(middle, (8, 24)), np.intp)] @ (25, 5, 1) + _BANDS
    return np.sqrt(np.bincount(bins.ravel(), minlength=500) / bins.size)
