"""Frames in, each with the people in it out."""

from collections.abc import Iterable, Iterator

from ..contracts.sensor import Frame
from .appearance import Appearance
from .depth_following import DepthFollower


def follow(frames: Iterable[Frame]) -> Iterator[tuple[Frame, list[Appearance]]]:
    follower = DepthFollower()
    return ((frame, follower(frame)) for frame in frames)
