"""Builds each track's tracklet, and has the cues describe it at growing intervals.

It needs no gallery, so it can run on another machine.
"""

import os
from dataclasses import dataclass, field, replace

from ...contracts.observation import Observation
from ...contracts.tracker import LOST_SECONDS
from ...perception.pipeline import Described, Pipeline
from ...perception.tracklets import Tracklet
from ...scoring.entries import Probe
from ..enroll import record_of
from .feeds import Feed, FeedStep, TrackUpdate

_FIRST_UPDATE, _LONGEST_WAIT, _SETTLING_SECONDS = 1.0, 60.0, 30.0
# A shorter track is more often a stray box than a person, and would get an id of its own.
BLINK_SECONDS = 0.4


@dataclass
class _Track:
    start: float
    end: float
    tracklet: Tracklet = field(default_factory=Tracklet)
    next_update: float = _FIRST_UPDATE


class TrackDescriber:
    """Describes the tracks of one feed: after 1, 3, 9 and 27 seconds, and so on to their end."""

    def __init__(self, pipeline: Pipeline, feed: Feed) -> None:
        self._pipeline, self._camera, self._source = pipeline, feed.name, feed.label
        self._is_dated = feed.time is not None
        self._tracks: dict[str, _Track] = {}

    def take(self, step: FeedStep) -> FeedStep:
        """The step, with the looks that are due."""
        if whole := step.whole_track:
            observation = whole.stamped(self._camera, step.time, whole.source)
            update = self._described(os.path.basename(whole.source), observation, True, True)
            return replace(step, whole_track=None, updates=[update])
        updates = []
        for seen in step.appearances:
            if seen.track not in self._tracks:
                self._tracks[seen.track] = _Track(step.time, step.time)
            track = self._tracks[seen.track]
            track.end = step.time
            track.tracklet.add(step.elapsed, seen)
            if (seconds := step.time - track.start) >= track.next_update:
                track.next_update = seconds + min(2 * seconds, _LONGEST_WAIT)
                updates.append(self._update(seen.track, is_last=False))
        for name, track in list(self._tracks.items()):
            if step.is_last or step.time - track.end > LOST_SECONDS + 0.5:
                updates.append(self._update(name, is_last=True, is_cut_short=step.is_last))
        return replace(step, updates=updates)

    def _update(self, name: str, is_last: bool, is_cut_short: bool = False) -> TrackUpdate:
        track = self._tracks.pop(name) if is_last else self._tracks[name]
        if track.end - track.start < BLINK_SECONDS and not is_cut_short:
            return TrackUpdate(name, is_last)
        settle = is_last or track.end - track.start >= _SETTLING_SECONDS
        observation = track.tracklet.observation(None, settle)
        observation = observation.stamped(self._camera, track.start, self._source)
        return self._described(name, observation, settle, is_last)

    def _described(
        self, name: str, observation: Observation, settle: bool, is_last: bool
    ) -> TrackUpdate:
        results = {cue.name: cue.describe([observation])[0] for cue in self._pipeline.cues}
        probe = Probe.of(observation, results, 0)
        if len(probe.abstentions) == len(results):
            return TrackUpdate(name, is_last, abstained=probe.abstentions)
        item = Described("", observation, results)
        record = record_of(item, self._pipeline, 0) if settle else None
        record = record and replace(record, is_dated=self._is_dated)
        return TrackUpdate(name, is_last, probe, record)
