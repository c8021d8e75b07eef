"""Runs a source's frames through a detector and a tracker, and gives the people in each frame."""

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..contracts.arrays import frozen
from ..contracts.detector import Detections
from ..contracts.errors import InputError, reported_as
from ..contracts.sensor import Frame, ReadOptions
from ..contracts.tracker import TrackedBox, Tracker
from ..host.config import Config
from ..host.parallel import in_background, map_ahead
from ..host.plugins import Host
from ..io.camera_calibration import read_camera
from .annotated_crops import AnnotatedCrops
from .annotators import Annotators
from .appearance import Appearance
from .boxes import box_pixels, overlaps
from .colour_appearances import ColourAppearances
from .depth_appearances import depth_appearances
from .detectors import Detectors
from .rgbd_appearances import RgbdAppearances

TrackedFrame = tuple[Frame, list[Appearance]]
AppearancesIn = Callable[[Frame, Detections | None, Sequence[TrackedBox]], list[Appearance]]
_AHEAD = 8
_HEAD_SECONDS, _HEAD_FRAMES, _DARK = 0.5, 60, 16
_SURE, _SAME_PERSON = 0.65, 0.85


@dataclass(frozen=True)
class Tracking:
    """Tracking by detection, for any source."""

    host: Host
    config: Config
    detectors: Detectors
    annotators: Annotators
    wanted: Collection[str]
    """The modalities that some cue will use. Costly ones are made only if they are among these."""

    def run(
        self, source: Iterable[Frame], options: ReadOptions, is_live: bool
    ) -> Iterator[TrackedFrame]:
        """Each frame with its people. The frames' times start at zero."""
        # A live source is always read, and all but its newest frame dropped, so that it cannot lag.
        frames = in_background([source], 1, drop=True) if is_live else iter(source)
        if not (head := _head_of(frames)):
            return
        first, is_brief = head[0], head[-1].time - head[0].time < _HEAD_SECONDS
        has_depth = first.depth is not None or first.bodies is not None
        # Colour tells a person from a robot or a coat stand, and gives their joints.
        lifts = has_depth and self.annotators.give("masks") and _has_only_images(head)
        detector, in_depth = self.detectors.for_frames(options.detector, has_depth, lifts)
        appearances_in: AppearancesIn = depth_appearances
        if not in_depth:
            appearances_in = in_colour = self._in_colour(options)
            if lifts:
                appearances_in = RgbdAppearances(in_colour, self.annotators)
        is_still = lifts and is_brief and not in_depth
        with self.config.networks():
            tracker: Tracker = self.host.trackers.build(self.config.watch.tracker)

        def detect(turn: tuple[Frame, bool]) -> tuple[Frame, Detections | None]:
            frame, is_due = turn
            found = self.detectors.detect(detector, frame) if is_due else None
            if isinstance(appearances_in, RgbdAppearances):
                appearances_in.prepare(frame, found)
            return frame, _numbered_from_the_left(found) if found and is_still else found

        usable = (each for each in itertools.chain(head, frames) if in_depth or each.colour)
        turns = _scheduled(usable, first.time, 0 if is_still else detector.interval)
        if is_live or in_depth or is_still:
            detected: Iterable[tuple[Frame, Detections | None]] = map(detect, turns)
        elif detector.thread_safe and not lifts:
            detected = map_ahead(detect, turns)
        else:
            # One that keeps state takes the frames in turn, but beside decoding and tracking.
            detected = in_background([map(detect, in_background([turns], _AHEAD))], _AHEAD)
        count = 0
        for frame, found in detected:
            # A tracker must not look for a depth image's boxes in the colour picture.
            tracks = _linked(tracker, replace(frame, colour=None) if in_depth else frame, found)
            people = appearances_in(frame, found, tracks)
            yield frame, [self._with_extras(frame, each, len(people) == 1) for each in people]
            count = frame.number
        with reported_as(InputError, "the detector failed"):
            detector.finish(count)

    def _in_colour(self, options: ReadOptions) -> ColourAppearances:
        camera = read_camera(options.calibration) if options.calibration else None
        crops = AnnotatedCrops(self.annotators, camera, self.wanted)
        return ColourAppearances(camera, crops if self.annotators.give("masks") else None)

    def _with_extras(self, frame: Frame, seen: Appearance, is_alone: bool) -> Appearance:
        """Give a person their share of the frame's values of plugins' modalities."""
        extras: dict[str, np.ndarray] = {}
        for name, value in frame.extras.items():
            if not self.host.modalities[name].is_image:
                extras |= {name: frozen(value)} if is_alone else {}
            elif seen.box is not None and not seen.is_predicted:
                image, picture = (
                    np.asarray(value),
                    np.asarray(frame.colour() if frame.colour else frame.depth),
                )
                scale = np.divide(image.shape[1::-1], picture.shape[1::-1])
                extras[name] = frozen(image[box_pixels(seen.box * np.tile(scale, 2), image.shape)])
        own = seen.body.extras if seen.body else {}
        extras |= {self.host.modalities[name].name: frozen(value) for name, value in own.items()}
        return replace(seen, extras=extras) if extras else seen


def _head_of(frames: Iterator[Frame]) -> list[Frame]:
    """The first frame; or, of a depth source with no bodies, the first half second."""
    head: list[Frame] = []
    for frame in frames:
        head.append(frame)
        is_enough = frame.time - head[0].time >= _HEAD_SECONDS or len(head) > _HEAD_FRAMES
        if is_enough or frame.depth is None or frame.bodies is not None:
            break
    return head


def _has_only_images(head: Sequence[Frame]) -> bool:
    """Whether there is colour with light enough to see by, and no body tracker."""
    # A sensor's first captures often lack colour, or are dark.
    colour = next((each.colour for each in reversed(head) if each.colour), None)
    return head[0].bodies is None and colour is not None and colour()[::8, ::8].mean() > _DARK


def _numbered_from_the_left(found: Detections) -> Detections:
    """For a source too short to track anyone through: the sure boxes, as in a photo."""
    sure = found.boxes[np.argsort(-found.scores)][: (found.scores >= _SURE).sum()]
    shared = overlaps(sure, sure)[1]
    boxes = sure[np.tril(np.maximum(shared, shared.T), -1).max(axis=1, initial=0) < _SAME_PERSON]
    boxes = boxes[(boxes[:, 0] + boxes[:, 2]).argsort()]
    ids = [str(number) for number in range(1, len(boxes) + 1)]
    return found if found.ids is not None else Detections(boxes, np.ones(len(boxes)), ids=ids)


def _scheduled(
    frames: Iterable[Frame], start: float, interval: float
) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether the detector is due to look at it."""
    looked = -math.inf
    for frame in frames:
        # From zero and to the microsecond, so that no result depends on the sensor clock's offset.
        time, colour = round(frame.time - start, 6), frame.colour and functools.cache(frame.colour)
        is_due = not interval or time - looked >= interval
        looked = time if is_due else looked
        yield replace(frame, time=time, colour=colour), is_due


def _linked(tracker: Tracker, frame: Frame, found: Detections | None) -> Sequence[TrackedBox]:
    if found and found.ids is not None:
        return list(map(TrackedBox, found.ids, found.boxes, itertools.count()))
    with reported_as(InputError, "the tracker failed"):
        return tracker.update(frame, found)
