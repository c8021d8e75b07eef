"""Frames in, each with the people in it out."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ..contracts.detector import Detections, Detector
from ..contracts.sensor import Frame, ReadOptions
from ..errors import InputError
from ..parallel import in_background, map_ahead
from ..perception.annotators import Annotators
from ..perception.figures import Figures
from ..reading.cameras import read_camera
from .appearance import Appearance
from .depth_following import DepthFollower
from .detectors import DEPTH, Detectors, detect
from .picture_following import PictureFollower

Followed = tuple[Frame, list[Appearance]]
_AHEAD = 8


def follow(
    source: Iterable[Frame],
    options: ReadOptions,
    detectors: Detectors,
    annotators: Annotators,
    wanted: Collection[str],
    is_live: bool,
) -> Iterator[Followed]:
    """`wanted` are the modalities that some cue will use. Frames' times start at zero."""
    # A live source is always read, and all but its newest frame dropped, so that it cannot lag.
    frames = in_background([source], 1, drop=True) if is_live else iter(source)
    if (first := next(frames, None)) is None:
        return
    # From zero and to the microsecond, so that no result depends on the offset of a sensor's clock.
    frames = itertools.chain([first], frames)
    frames = (replace(each, time=round(each.time - first.time, 6)) for each in frames)
    has_depth = first.depth is not None or first.bodies is not None
    if has_depth and options.detector in (None, DEPTH):
        in_depth = DepthFollower()
        yield from ((frame, in_depth(frame)) for frame in frames)
        return
    if (options.detector or detectors.configured) == DEPTH:
        raise InputError("it has no depth images for the depth detector")
    detector = detectors.build(options.detector)
    camera = read_camera(options.calibration) if options.calibration else None
    figures = Figures(annotators, camera, wanted) if annotators.give("masks") else None
    in_pictures = PictureFollower(camera, figures)

    def look(turn: tuple[Frame, bool]) -> tuple[Frame, Detections | None]:
        return turn[0], detect(detector, turn[0]) if turn[1] else None

    turns = _turns(frames, detector)
    looks: Iterable[tuple[Frame, Detections | None]]
    if is_live:
        looks = map(look, turns)
    elif detector.thread_safe:
        looks = map_ahead(look, turns)
    else:
        # One that keeps state takes the frames in turn, but beside the decoding and the tracking.
        looks = in_background([map(look, in_background([turns], _AHEAD))], _AHEAD)
    for frame, found in looks:
        yield frame, in_pictures(frame, found)


def _turns(frames: Iterable[Frame], detector: Detector) -> Iterator[tuple[Frame, bool]]:
    """Each frame that has a picture, and whether the detector is to look at it."""
    looked = -math.inf
    for frame in frames:
        if frame.colour:
            is_due = frame.time - looked >= detector.interval
            looked = frame.time if is_due else looked
            yield frame, is_due
