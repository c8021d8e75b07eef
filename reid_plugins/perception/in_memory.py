"""Turns arrays and Pillow images that are held in memory into an observation of one person."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import PIL.Image

from ..contracts.errors import InputError
from ..contracts.hooks import MODALITIES
from ..contracts.observation import Observation
from ..contracts.rgbd import Rgbd
from ..contracts.sensor import Frame, ReadOptions
from ..io.images import MAX_PIXELS, as_silhouette, decode_image

Observe = Callable[[Iterator[Frame]], Observation]
"""Follows the one person through some frames."""
_PICTURED = "crops", "masks", "landmarks"


def from_pictures(source: Any, options: ReadOptions) -> Observation:
    """From one picture, or a list or a stack of them: arrays or Pillow images, of any sizes."""
    is_stack = getattr(source, "ndim", 0) == (3 if options.kind == "silhouette" else 4)
    frames = list(source) if is_stack or isinstance(source, list | tuple) else [source]
    if not frames or any(isinstance(each, str | os.PathLike) for each in frames):
        raise InputError("a list must hold pictures: give files one by one, or as their folder")
    decoded: list[tuple[Any, Any]] = [
        decode_image(each, MAX_PIXELS)
        if isinstance(each, PIL.Image.Image)
        else (np.asarray(each), None)
        for each in frames
    ]
    if options.kind == "silhouette":
        return Observation(
            silhouettes=[
                as_silhouette(p, m) if p.shape[2:] == (3,) and p.dtype == "u1" else p
                for p, m in decoded
            ]
        )
    pictures = [np.dstack([p] * 3) if p.ndim == 2 else p for p, _ in decoded]
    if options.kind == "face":
        return Observation(faces=pictures)
    masks = [mask for _, mask in decoded if mask is not None]
    return Observation(crops=pictures, masks=masks if len(masks) == len(pictures) else ())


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
