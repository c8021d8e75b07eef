"""The cameras, and the empty rooms that they look into. The world has y up and its floor at 0."""

import functools
from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats, Intrinsics, Rig

DEPTH_LENS = Intrinsics(640, 576, 504, 504, 319.5, 287.5)
COLOUR_LENS = Intrinsics(1280, 720, 610, 610, 639.5, 359.5)
BASELINE = np.array([-0.032, 0, 0])
RIG = Rig(DEPTH_LENS, COLOUR_LENS, np.block([[np.eye(3), BASELINE[:, None]], [np.eye(1, 4, 3)]]))
_FAR_WALL, _SIDE_WALL = 7.5, 3.6


@dataclass(frozen=True)
class Camera:
    height: float
    tilt: float
    """Downwards, in degrees."""
    heading: float
    """Of those who pass it, in degrees: 0 is towards it, 90 is across."""
    tint: tuple[float, float, float]
    wall: tuple[float, float, float]
    tiles: tuple[float, float, float]

    @functools.cached_property
    def rotation(self) -> Floats:
        """From the world's axes to the camera's."""
        sine, cosine = np.sin(np.radians(self.tilt)), np.cos(np.radians(self.tilt))
        return np.array([[-1, 0, 0], [0, -cosine, -sine], [0, -sine, cosine]])

    @property
    def floor(self) -> Floats:
        return np.append(self.rotation[:, 1], self.height)

    def seen(self, places: Floats) -> Floats:
        return np.asarray((places - (0, self.height, 0)) @ self.rotation.T)


CAMERAS = {
    1: Camera(1.35, 8, 10, (1.02, 1, 0.96), (0.86, 0.84, 0.78), (0.7, 0.62, 0.53)),
    2: Camera(1.6, 13, -16, (0.95, 0.99, 1.04), (0.72, 0.8, 0.84), (0.62, 0.64, 0.66)),
    3: Camera(1.3, 6, 90, (1, 1, 1), (0.78, 0.83, 0.75), (0.66, 0.63, 0.6)),
    4: Camera(1.9, 18, 170, (1.03, 0.98, 0.94), (0.84, 0.78, 0.76), (0.58, 0.58, 0.56)),
}


@functools.lru_cache(maxsize=8)
def empty_depth(camera: Camera, lens: Intrinsics) -> Floats:
    x, y, z = np.moveaxis(lens.rays() @ camera.rotation.astype(np.float32), 2, 0)
    nearness = np.maximum.reduce([-y / camera.height, z / _FAR_WALL, abs(x) / _SIDE_WALL])
    return np.asarray(1 / nearness, np.float32)


@functools.lru_cache(maxsize=4)
def empty_room(camera: Camera) -> tuple[np.ndarray, Floats]:
    """Its colours, and the place on the floor (x, z) under each pixel."""
    rays = COLOUR_LENS.rays() @ camera.rotation.astype(np.float32)
    x, y, z = np.moveaxis(rays * empty_depth(camera, COLOUR_LENS)[..., None], 2, 0)
    y = y + camera.height
    on_floor, along = y < 0.002, np.where(z > _FAR_WALL - 0.01, x, z)
    is_window = (abs(y - 1.9) < 0.6) & (abs(along % 2.4 - 1.2) < 0.7)
    kinds = np.select([on_floor, y < 0.12, is_window], [0, 1, 2], 3)
    palette = 255 * np.array([camera.tiles, (0.4, 0.38, 0.36), (0.86, 0.93, 1), camera.wall], "f")
    chequer = (np.floor(x / 0.6) + np.floor(z / 0.6)) % 2
    light = np.where(on_floor, 1.02 - 0.07 * chequer - 0.02 * z, 0.96 - 0.025 * abs(x))
    colours = (palette[kinds] * light[..., None]).astype(np.uint8)
    return colours, np.dstack([x, z]) + np.float32(99) * ~on_floor[..., None]
