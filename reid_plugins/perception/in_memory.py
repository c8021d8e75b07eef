"""Turns arrays that are held in memory into an observation of one person."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..contracts.hooks import MODALITIES
from ..contracts.observation import Observation
from ..contracts.rgbd import Rgbd
from ..contracts.sensor import Frame, ReadOptions

Observe = Callable[[Iterator[Frame]], Observation]
"""Follows the one person through some frames."""
_PICTURED = "crops", "masks", "landmarks"


def from_pictures(array: np.ndarray, options: ReadOptions) -> Observation:
    """One frame, or a stack of them."""
    if options.kind == "silhouette":
        return Observation(silhouettes=[array] if array.ndim == 2 else list(array))
    if array.ndim == 2:
        array = np.dstack([array] * 3)
    frames = list(array) if array.ndim == 4 else [array]
    return Observation(faces=frames) if options.kind == "face" else Observation(crops=frames)


def from_rgbd(source: Rgbd, observe: Observe) -> Observation:
    found = observe(source.frames())
    if not (skeleton := source.skeleton):
        return found
    # It may have more frames than the depth has, and its clock need not start at zero.
    start = next(source.frames()).time
    return replace(found, skeleton=replace(skeleton, times=skeleton.times - start))


def segmented(given: Observation, observe: Observe) -> Observation:
    """Cut the person out of depth views that show a whole room."""
    if not (scene := Rgbd.scene_of(given)):
        return given
    found = from_rgbd(scene, observe)
    replaced = {"depths", "skeleton", "floor", *(() if scene.colour is None else _PICTURED)}
    taken = (name for name in MODALITIES if name in replaced or not given.has(name))
    return given.with_modalities({name: getattr(found, name) for name in taken})
