"""The observation: all that was seen of one person, over one or more frames."""

import copy
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, Image, Mask, frozen
from .errors import InputError
from .geometry import DepthView
from .hooks import MODALITIES
from .skeleton import Skeleton

Landmarks = Mapping[str, tuple[float, float]]
"""The 2D joints in one picture: (column, row) by the joint's name."""
_LAST_SECOND = 253_402_000_000  # the year 9999


@dataclass(frozen=True, eq=False, kw_only=True)
class Observation:
    """One person over one or more frames: what a cue describes.

    It is validated once, and immutable. Each modality is optional and has its own frames.
    """

    crops: Sequence[Image] = ()
    """The whole person: rows × columns × 3, RGB, uint8."""
    masks: Sequence[Mask] = ()
    """Where the person is in each crop; none, or one for each."""
    landmarks: Sequence[Landmarks] = ()
    """Joints by name, as (column, row) in each crop; none, or one mapping for each."""
    faces: Sequence[Image] = ()
    """Pictures of the face alone, tight or loose."""
    silhouettes: Sequence[Mask] = ()
    """Masks of consecutive frames. One that touches its border is cut off by the camera."""
    frame_rate: float | None = None
    """The silhouettes' frames a second, where that is known."""
    depths: Sequence[DepthView] = ()
    """The person in some of the depth images."""
    skeleton: Skeleton | None = None
    """Their 3D joints over time."""
    sightlines: Floats | None = None
    """Frames × 2 × 3: directions from a calibrated camera to the soles and to the crown."""
    floor: Floats | None = None
    """(a, b, c, d): a point is ax + by + cz + d metres above the floor."""
    extras: Mapping[str, Sequence[NDArray[Any]]] = field(default_factory=dict)
    """Plugins' own modalities, by name: an array of numbers or text for each frame that has one."""
    camera: str | None = None
    """The name of the camera that saw it."""
    time: float | None = None
    """Seconds since 1970, UTC."""
    source: str = "observation"
    """The file or address, for messages."""
    body: int | None = None
    """If it was cut from a larger picture: which of its people this is, from 1 on the left."""
    box: tuple[int, int, int, int] | None = None
    """Where it was cut: left, top, width and height, in that picture's pixels."""
    annotations: dict[type, Mapping[str, Any]] = field(default_factory=dict, init=False, repr=False)
    """The host's cache of what each annotator gave for it. It is never stored."""
    crop_files: tuple[bytes, ...] = field(default=(), init=False, repr=False)
    """The files that the crops came from, which are smaller to keep than their pixels."""

    def __post_init__(self) -> None:
        checked = {
            "crops": tuple(_image(each, "crops") for each in self.crops),
            "faces": tuple(_image(each, "faces") for each in self.faces),
            "masks": tuple(_mask(each, "masks") for each in self.masks),
            "silhouettes": tuple(_mask(each, "silhouettes") for each in self.silhouettes),
            "landmarks": tuple(map(_landmarks, self.landmarks)),
            "depths": tuple(self.depths),
            "sightlines": None if self.sightlines is None else _sightlines(self.sightlines),
            "floor": None if self.floor is None else unit_plane(self.floor),
            "extras": {name: _arrays(name, values) for name, values in self.extras.items()},
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.masks and [m.shape for m in self.masks] != [c.shape[:2] for c in self.crops]:
            raise InputError("masks must match the crops in number and size")
        if self.landmarks and len(self.landmarks) != len(self.crops):
            raise InputError("landmarks must match the crops in number")
        if self.frame_rate is not None and not 0 < self.frame_rate < math.inf:
            raise InputError("frame_rate must be above zero")
        _check_time(self.time)

    def has(self, need: str) -> bool:
        """Whether it holds a modality; `need` may offer a choice, as in "faces or crops"."""
        for name in need.split(" or "):
            value = getattr(self, name) if name in MODALITIES else self.extras.get(name)
            if value is not None and len(value):
                return True
        return False

    def with_modalities(self, values: Mapping[str, Any]) -> "Observation":
        """A copy with these modalities replaced, whether built in or a plugin's."""
        built_in = {name: value for name, value in values.items() if name in MODALITIES}
        extras = {name: value for name, value in values.items() if name not in MODALITIES}
        return replace(self, **built_in, extras={**self.extras, **extras})

    def stamped(self, camera: str | None, time: float | None, source: str) -> "Observation":
        """A copy with another camera, time and source. It shares the arrays."""
        _check_time(time)
        other = copy.copy(self)
        vars(other).update(camera=camera, time=time, source=source)
        return other

    def picture(self) -> Image | None:
        """One image to show for it, if it has any."""
        if images := self.crops or self.faces:
            return images[len(images) // 2]
        if self.silhouettes:
            middle = self.silhouettes[len(self.silhouettes) // 2]
            return np.repeat(middle[..., None] * np.uint8(255), 3, axis=2)
        return None

    def digest(self) -> str:
        """A hash of the content, which is equal whatever the file was called."""
        digest = hashlib.sha256()
        skeleton = [] if self.skeleton is None else [self.skeleton.positions]
        depths = [view.depth for view in self.depths]
        groups = self.crops, self.masks, self.faces, self.silhouettes, depths, skeleton
        for group in (*groups, *(self.extras[name] for name in sorted(self.extras))):
            digest.update(repr([array.shape for array in group]).encode())
            for array in group:
                digest.update(array.tobytes())
        digest.update(repr([sorted(each.items()) for each in self.landmarks]).encode())
        return digest.hexdigest()[:32]


def _check_time(time: float | None) -> None:
    if time is not None and not 0 <= time < _LAST_SECOND:
        raise InputError(f"the time {time} is not a number of seconds since 1970")


def _image(values: Image, name: str) -> Image:
    if getattr(values, "mode", "RGB") != "RGB":
        raise InputError(f"{name} must be RGB: convert a Pillow image, or give it as the source")
    image = np.asarray(values)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(
            f"{name} must be a list of RGB uint8 arrays of rows × columns × 3, "
            f"not {image.dtype} of shape {image.shape}"
        )
    return frozen(image)


def _mask(values: Mask, name: str) -> Mask:
    mask = np.asarray(values)
    if mask.ndim != 2 or not mask.size:
        raise InputError(f"{name} must be a list of 2-D arrays, not of shape {mask.shape}")
    return frozen(mask if mask.dtype == bool else mask > np.nanmax(mask) / 2)


def _arrays(name: str, values: Sequence[ArrayLike]) -> tuple[NDArray[Any], ...]:
    arrays = () if isinstance(values, str) else tuple(map(frozen, values))
    if isinstance(values, str) or any(each.dtype.hasobject for each in arrays):
        raise InputError(
            f"'{name}' must be a list of arrays of numbers or text, one for each frame"
        )
    return arrays


def _landmarks(joints: Landmarks) -> Landmarks:
    known = {name: (float(x), float(y)) for name, (x, y) in joints.items() if math.isfinite(x + y)}
    return MappingProxyType(known)


def _sightlines(values: Floats) -> Floats:
    lines = frozen(values, np.float32)
    if lines.ndim != 3 or lines.shape[1:] != (2, 3):
        raise InputError(f"sightlines must be frames × 2 × 3, not of shape {lines.shape}")
    return lines


def unit_plane(values: Floats) -> Floats:
    """Scale a plane (a, b, c, d) so that its normal has length one and points up."""
    plane = np.asarray(values, np.float64)
    if plane.shape != (4,) or not np.isfinite(plane).all() or not plane[:3].any():
        raise InputError("the floor must be four finite numbers: a normal and an offset")
    # Up is towards -y for any camera that is not upside down.
    return frozen(plane / np.linalg.norm(plane[:3]) * (-1 if plane[1] > 0 else 1))
