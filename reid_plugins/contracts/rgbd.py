"""An RGB-D frame or sequence that is held in memory."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats
from .errors import InputError
from .geometry import DepthView, Intrinsics
from .observation import Observation, unit_plane
from .sensor import Body, Frame, Rig
from .skeleton import Skeleton

_SAME_MOMENT, _WIDEST_BODY = 0.02, 2.0


@dataclass(frozen=True, eq=False)
class Rgbd:
    """Whole depth images, as a source. The people in them are found as in a recording."""

    depth: ArrayLike | Sequence[ArrayLike]
    """Rows × columns, or several such frames: floats in metres, or integers in millimetres."""
    lens: Intrinsics | Rig
    """The depth camera; or a `Rig`, if the colour is not registered to the depth."""
    colour: ArrayLike | Sequence[ArrayLike] | None = None
    """An RGB uint8 picture for each depth image."""
    _: KW_ONLY
    fps: float = 30
    """Frames a second, unless there are `times`."""
    times: Sequence[float] | None = None
    """Of each frame, in seconds."""
    skeleton: Skeleton | None = None
    """The person's joints on the same clock, if a tracker gave them."""
    floor: ArrayLike | None = None
    """As in `Observation.floor`. Without it, the floor is looked for."""

    @classmethod
    def scene_of(cls, given: Observation) -> Self | None:
        """The observation's depth views, if they show more than the one person that they should."""
        if not (views := given.depths) or not all(map(_is_scene, views)):
            return None
        times = [view.time for view in views]
        is_registered = [c.shape[:2] for c in given.crops] == [v.depth.shape for v in views]
        return cls(
            [view.depth for view in views],
            views[0].lens,
            given.crops if is_registered else None,
            times=times if any(times) or given.skeleton else None,
            skeleton=given.skeleton,
            floor=given.floor,
        )

    def frames(self) -> Iterator[Frame]:
        """Check the arrays, and give them as a sensor would."""
        rig = self.lens if isinstance(self.lens, Rig) else Rig(self.lens)
        depths = _frames_in(self.depth, "depth", rig.depth, ())
        lens = rig.colour or rig.depth
        colours = None if self.colour is None else _frames_in(self.colour, "colour", lens, (3,))
        if colours and any(each.dtype != np.uint8 for each in colours):
            raise InputError("colour must be RGB, of uint8")
        if not 0 < self.fps < math.inf:
            raise InputError("fps must be above zero")
        times = np.arange(len(depths)) / self.fps if self.times is None else np.array(self.times)
        if len(times) != len(depths) or len(colours or depths) != len(depths):
            raise InputError(f"there are {len(depths)} depth images, but not as many of the rest")
        if not (np.diff(times) > 0).all():
            raise InputError("the times must rise from frame to frame")
        floor = None if self.floor is None else unit_plane(np.asarray(self.floor))
        for number, (depth, time) in enumerate(zip(depths, times.tolist(), strict=True)):
            metres = (
                depth if depth.dtype.kind == "f" else depth * (depth < 65535) / np.float32(1000)
            )
            yield Frame(
                time=time,
                number=number + 1,
                colour=functools.partial(np.asarray, colours[number]) if colours else None,
                depth=DepthView(metres, rig.depth).depth,
                rig=rig,
                bodies=_bodies_at(self.skeleton, time) if self.skeleton else None,
                floor=floor,
            )


def _frames_in(
    values: Any, name: str, lens: Intrinsics, rest: tuple[int, ...]
) -> list[NDArray[Any]]:
    shape = lens.height, lens.width, *rest
    is_one = (
        isinstance(values, PIL.Image.Image) or not len(values) or np.ndim(values[0]) < len(shape)
    )
    frames = [
        np.asarray(each.convert("RGB") if rest and isinstance(each, PIL.Image.Image) else each)
        for each in ([values] if is_one else values)
    ]
    if wrong := [each.shape for each in frames if each.shape != shape]:
        raise InputError(f"a {name} image has the shape {wrong[0]}, but its intrinsics say {shape}")
    return frames


def _bodies_at(skeleton: Skeleton, time: float) -> list[Body]:
    row = int(abs(skeleton.times - time).argmin())
    if abs(skeleton.times[row] - time) > _SAME_MOMENT:
        return []
    return [Body.of("1", skeleton, row)]


def _is_scene(view: DepthView) -> bool:
    if view.depth.shape != (view.lens.height, view.lens.width):
        return False
    points: Floats = view.points()[::8, ::8, ::2].reshape(-1, 2)
    points = points[np.isfinite(points[:, 0])]
    spread = np.ptp(np.quantile(points, (0.02, 0.98), axis=0), axis=0) if len(points) else 0
    return bool(np.linalg.norm(spread) > _WIDEST_BODY)
