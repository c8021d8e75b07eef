"""The sensor: anything that yields frames. Only sensors convert units and axes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Image, Mask
from .errors import InputError
from .geometry import Intrinsics
from .skeleton import FARTHEST, Skeleton

ImageKind = Literal["crop", "face", "silhouette"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can say about an input that its files do not."""

    camera: str | None = None
    """The name of the camera that saw it."""
    time: float | None = None
    """When, in seconds since 1970."""
    body: str | None = None
    """Which person to take, if there are several."""
    kind: ImageKind = "crop"
    """What pictures show: "crop", "face" or "silhouette"."""
    sensor: str | None = None
    """The skeleton family, where joint names would mislead."""
    floor: tuple[float, float, float, float] | None = None
    """The floor plane, in the axes of the file."""
    detector: str | None = None
    """The detector, as "name" or "name:argument"."""
    calibration: str | None = None
    """A file that describes an ordinary camera and its floor."""
    fps: float | None = None
    """The frame rate of a folder of frames, or of a stream with no clock."""
    most_frames: int | None = None
    """A limit: a recording with more frames is refused."""


@dataclass(frozen=True, eq=False)
class Rig:
    """A depth camera and, optionally, a colour camera beside it."""

    depth: Intrinsics
    """The depth camera."""
    colour: Intrinsics | None = None
    """The colour camera, unless its picture is registered to the depth image."""
    depth_to_colour: Floats = field(default_factory=lambda: np.eye(4))
    """The 4 × 4 transform between their frames, in metres."""

    def __post_init__(self) -> None:
        if np.shape(self.depth_to_colour) != (4, 4) or not (abs(self.depth_to_colour) < 10).all():
            raise InputError("depth_to_colour must be a 4 × 4 transform, in metres")

    def in_colour_frame(self, points: Floats) -> Floats:
        """Transform points (…, 3) from the depth camera's frame to the colour camera's."""
        transform = self.depth_to_colour.astype(points.dtype)
        return points @ transform[:3, :3].T + transform[:3, 3]

    def colour_pixels(self, points: Floats) -> Floats:
        """Where points (…, 3) of the depth camera's frame fall in the colour image."""
        return (self.colour or self.depth).project(self.in_colour_frame(points))


@dataclass(frozen=True, eq=False)
class Body:
    """One person in one frame, as a sensor's own body tracker gives them."""

    id: str
    """The same in every frame of this person."""
    family: str = ""
    """The kind of tracker, as in `Skeleton.family`."""
    joints: Sequence[str] = ()
    """The names of the joints."""
    positions: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """Joints × 3, in metres in the camera frame; NaN where not tracked."""
    confidence: Floats | None = None
    """For each joint: 1 if it was seen, 0.5 if it was inferred."""
    mask: Mask | None = None
    """Their pixels in the depth image, if the sensor segments people."""
    extras: Mapping[str, ArrayLike] = field(default_factory=dict)
    """This person's values of plugins' modalities, by name."""

    def __post_init__(self) -> None:
        is_known = (abs(self.positions) < FARTHEST).all(axis=-1, keepdims=True)
        object.__setattr__(self, "positions", np.where(is_known, self.positions, np.nan))

    @classmethod
    def of(cls, id_: str, skeleton: Skeleton, frame: int) -> Self:
        """One frame of a skeleton."""
        sure = None if skeleton.confidence is None else skeleton.confidence[frame]
        return cls(id_, skeleton.family, skeleton.joints, skeleton.positions[frame], sure)

    def floor_under(self, floor: Floats | None) -> Floats | None:
        """`floor`, unless the feet are far from it: a table top would give a wrong height."""
        if floor is None:
            return None
        feet = [row for row, name in enumerate(self.joints) if name.startswith(("ankle", "foot"))]
        lowest = np.fmin.reduce(self.positions[feet] @ floor[:3] + floor[3], initial=np.nan)
        return None if abs(lowest - 0.05) > 0.3 else floor


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """What a sensor gives for one moment: any of colour, depth, bodies and the floor."""

    time: float
    """Seconds on the sensor's own clock."""
    number: int = 0
    """The frame's number, from 1. The host fills it in."""
    colour: Callable[[], Image] | None = None
    """Decodes the picture. Few frames are ever looked at, so it is not done in advance."""
    depth: Floats | None = None
    """Rows × columns of metres along z; zero where unknown."""
    rig: Rig | None = None
    """The cameras' geometry. It goes with `depth`."""
    bodies: Sequence[Body] | None = None
    """The sensor's tracked people. None if it tracks none, so that a detector must look."""
    floor: Floats | None = None
    """The floor plane, if the sensor finds it."""
    up: Floats | None = None
    """The direction against gravity, where there is an accelerometer."""
    started: float | None = None
    """When the recording began, in seconds since 1970, if it says."""
    extras: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Values of plugins' modalities, by name. `ModalitySpec` says which person gets them."""
    pixel_aspect: float = 1
    """A stored pixel's width over its height. The host stretches `colour` by it."""
    is_resized: bool = False
    """Whether the source changes its resolution here. The host keeps `colour` at the first size."""


class Sensor:
    """Base class of sensors, which read a file format or a device: write `frames`."""

    def claim(self, path: Path) -> Sequence[Path]:
        """All files of the recording that `path` belongs to, the main one first; else none."""
        return [path]

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        """Yield the frames of `source`: the main file of a claim, or a device's address."""
        raise NotImplementedError(f"{type(self).__name__} has no frames method")

    def diagnose(self) -> Mapping[str, str | None]:
        """For `reid doctor`: each thing it needs, with None if present or how to get it."""
        return {}
