"""Camera geometry. The frame is right-handed: x right, y down, z forward, in metres."""

import functools
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, frozen
from .errors import InputError


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, with OpenCV's distortion terms (k1, k2, p1, p2, k3, k4, k5, k6)."""

    width: int
    """Of the image, in pixels."""
    height: int
    """Likewise."""
    fx: float
    """The focal length across, in pixels."""
    fy: float
    """The focal length down."""
    cx: float
    """The column of the principal point."""
    cy: float
    """Its row."""
    distortion: tuple[float, ...] = ()
    """None, 4, 5 or 8 terms."""

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(abs(each) < 1e6 for each in numbers) or min(self.fx, self.fy) <= 2:
            raise InputError("intrinsics must be finite, with focal lengths in pixels")
        if not (0 < self.width <= 8192 and 0 < self.height <= 8192):
            raise InputError("the image of a camera must be 1 to 8192 pixels each way")
        if len(self.distortion) not in (0, 4, 5, 8):
            raise InputError("distortion takes 4, 5 or 8 terms: k1 k2 p1 p2 [k3 [k4 k5 k6]]")

    def project(self, points: Floats) -> Floats:
        """The pixels (…, 2) that see points (…, 3); NaN for those behind the camera."""
        depth = np.where(points[..., 2] > 0, points[..., 2], np.nan)
        x, y = points[..., 0] / depth, points[..., 1] / depth
        if self.distortion:
            k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0, 0, 0, 0)[:8]
            r = x * x + y * y
            radial = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
            x, y = (
                x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x),
                y * radial + 2 * p2 * x * y + p1 * (r + 2 * y * y),
            )
        return np.stack([x * self.fx + self.cx, y * self.fy + self.cy], axis=-1)

    def rays(self) -> Floats:
        """For each pixel (height, width, 3), the point that it sees at a depth of one metre."""
        return _rays(self)


@functools.lru_cache(maxsize=8)
def _rays(lens: Intrinsics) -> Floats:
    rays = np.ones((lens.height, lens.width, 3), np.float32)
    rays[..., 0] = (np.arange(lens.width) - lens.cx) / lens.fx
    rays[..., 1] = (np.arange(lens.height)[:, None] - lens.cy) / lens.fy
    if any(lens.distortion):
        import cv2

        pixels = np.mgrid[: lens.height, : lens.width][::-1].transpose(1, 2, 0).astype(np.float32)
        matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
        flat = cv2.undistortPoints(pixels.reshape(-1, 1, 2), matrix, np.array(lens.distortion))
        rays[..., :2] = flat.reshape(pixels.shape)
        # OpenCV stops after five rounds, which leaves millimetres at the edge of a wide lens.
        rough = np.ones(pixels.shape[:2], bool)
        with np.errstate(all="ignore"):
            for _ in range(60):
                miss = pixels[rough] - lens.project(rays[rough])
                rays[rough, :2] += (miss / (lens.fx, lens.fy)).astype(np.float32)
                rough[rough] = ~(abs(miss).max(axis=1) < 0.005)
                if not rough.any():
                    break
        rays[rough] = np.nan
    return frozen(rays)


@dataclass(frozen=True, eq=False)
class DepthView:
    """One person in one depth image, cut to a window around them."""

    depth: Floats
    """Rows × columns of metres along z; zero where the person is not."""
    lens: Intrinsics
    """The depth camera."""
    origin: tuple[int, int] = (0, 0)
    """Column and row of this window's corner in the whole image."""
    time: float = 0.0
    """Seconds, on the clock of the observation's skeleton."""

    def __post_init__(self) -> None:
        depth = np.asarray(self.depth)
        if depth.ndim != 2 or depth.dtype.kind != "f":
            raise InputError("depth must be a 2-D array of floats, in metres")
        depth = np.nan_to_num(depth, posinf=0, neginf=0)
        if depth.min(initial=0) < 0 or depth.max(initial=0) > 70:
            raise InputError("depth must be 0 to 70 metres: is it in millimetres?")
        if self.lens.rays()[self.window].shape[:2] != depth.shape:
            raise InputError("the depth image does not fit in the image of its intrinsics")
        object.__setattr__(self, "depth", frozen(depth, np.float32))

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns that it covers in the whole image."""
        (left, top), (rows, columns) = self.origin, np.shape(self.depth)
        return slice(top, top + rows), slice(left, left + columns)

    def points(self) -> Floats:
        """The point (rows, columns, 3) at each pixel; NaN off the person."""
        depth = np.where(self.depth > 0, self.depth, np.float32("nan"))
        return self.lens.rays()[self.window] * depth[..., None]
