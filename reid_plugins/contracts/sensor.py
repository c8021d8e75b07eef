"""The sensor: anything that yields frames. Only sensors convert units and axes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Image, Mask
from .errors import InputError
from .geometry import Intrinsics
from .skeleton import FARTHEST

ImageKind = Literal["crop", "face", "silhouette"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can say about an input that its files do not."""

    camera: str | None = None
    time: float | None = None
    body: str | None = None
    kind: ImageKind = "crop"
    sensor: str | None = None
    """The skeleton family, where joint names would mislead."""
    floor: tuple[float, float, float, float] | None = None
    """In the axes of the file."""
    detector: str | None = None
    """For ordinary video, as "name" or "name:argument"."""
    calibration: str | None = None
    """A file that describes an ordinary camera and its floor."""
    fps: float | None = None
    """Of a folder of frames."""
    most_frames: int | None = None
    """A longer recording is refused."""


@dataclass(frozen=True, eq=False)
class Rig:
    """A depth camera and, optionally, a colour camera beside it."""

    depth: Intrinsics
    colour: Intrinsics | None = None
    depth_to_colour: Floats = field(default_factory=lambda: np.eye(4))

    def __post_init__(self) -> None:
        if np.shape(self.depth_to_colour) != (4, 4) or not (abs(self.depth_to_colour) < 10).all():
            raise InputError("depth_to_colour must be a 4 × 4 transform, in metres")

    def in_colour_frame(self, points: Floats) -> Floats:
        transform = self.depth_to_colour.astype(points.dtype)
        return points @ transform[:3, :3].T + transform[:3, 3]

    def colour_pixels(self, points: Floats) -> Floats:
        """Where points (…, 3) of the depth camera's frame fall in the colour image."""
        return (self.colour or self.depth).project(self.in_colour_frame(points))


@dataclass(frozen=True, eq=False)
class Body:
    """A tracked person in one frame."""

    id: str
    family: str = ""
    joints: Sequence[str] = ()
    positions: Floats = field(default_factory=lambda: np.empty((0, 3)))
    confidence: Floats | None = None
    mask: Mask | None = None
    """Their pixels in the depth image, if the sensor segments people."""
    extras: Mapping[str, ArrayLike] = field(default_factory=dict)
    """This person's values of plugins' modalities, by name."""

    def __post_init__(self) -> None:
        is_known = (abs(self.positions) < FARTHEST).all(axis=-1, keepdims=True)
        object.__setattr__(self, "positions", np.where(is_known, self.positions, np.nan))

    def floor_under(self, floor: Floats | None) -> Floats | None:
        """`floor`, unless the feet are far from it: a table top would give a wrong height."""
        if floor is None:
            return None
        feet = [row for row, name in enumerate(self.joints) if name.startswith(("ankle", "foot"))]
        lowest = np.fmin.reduce(self.positions[feet] @ floor[:3] + floor[3], initial=np.nan)
        return None if abs(lowest - 0.05) > 0.3 else floor


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    time: float
    """Seconds on the sensor's own clock."""
    number: int = 0
    """From 1. The host fills it in."""
    colour: Callable[[], Image] | None = None
    """Decodes the picture. Few frames are ever looked at, so it is not done in advance."""
    depth: Floats | None = None
    """Metres along z; zero where unknown."""
    rig: Rig | None = None
    bodies: Sequence[Body] | None = None
    """None if the sensor does not track people, so the host looks for them in the depth."""
    floor: Floats | None = None
    up: Floats | None = None
    """Against gravity, where there is an accelerometer."""
    started: float | None = None
    """When the recording began, in seconds since 1970, if it says."""
    extras: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Values of plugins' modalities, by name. `ModalitySpec` says which person gets them."""


class Sensor:
    """Subclass this and write `frames`."""

    def claim(self, path: Path) -> Sequence[Path]:
        """All files of the recording that `path` belongs to, the main one first; else none."""
        return [path]

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        """`source` is the main file of a claim, or the address of a device."""
        raise NotImplementedError(f"{type(self).__name__} has no frames method")

    def diagnose(self) -> Mapping[str, str | None]:
        """For `reid doctor`: each thing it needs, with None if present or how to get it."""
        return {}
