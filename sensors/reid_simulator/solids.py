"""A body as ellipsoids and tapered cylinders, and exact ray casting of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reid_plugins import Floats, Intrinsics

from .looks import Looks, Paint
from .walker import SIDES, Joints, Walker

_LIGHT = np.array([-0.35, -0.62, -0.7])


@dataclass(frozen=True)
class Solid:
    """A unit sphere, or a cone round y from 0 to 1 with radius 1 + taper·y, stretched by `axes`."""

    origin: Floats
    axes: Floats
    paint: Paint
    taper: float | None = None


def solids_of(walker: Walker, looks: Looks, joints: Joints, ahead: Floats) -> Iterator[Solid]:
    """`joints` and the direction `ahead` are in the camera's frame."""

    def frame(along: Floats) -> Floats:
        y = along / np.sqrt(along @ along)
        x = left - (left @ y) * y
        x /= np.sqrt(x @ x)
        z = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
        return np.array([x, y, z * (1 if z @ ahead >= 0 else -1)]).T

    def ball(at: Floats, along: Floats, radii: Sequence[float], paint: Paint) -> Solid:
        return Solid(at, frame(along) * radii, paint)

    def limb(start: str, end: str, thick: float, thin: float, paint: Paint) -> Iterator[Solid]:
        along = joints[end] - joints[start]
        radii = np.array([thick * girth, np.sqrt(along @ along), thick * girth])
        yield Solid(joints[start], frame(along) * radii, paint, thin / thick - 1)
        yield Solid(joints[start], np.eye(3) * thick * girth, paint)

    girth, pelvis, neck = walker.girth, joints["pelvis"], joints["neck"]
    left = (joints["hip_left"] - joints["hip_right"]) / walker.hip_width
    up = (neck - pelvis) / walker.trunk
    waist, deep = walker.hip_width / 2 + 0.07 * girth, 0.108 * girth
    taper = (walker.shoulder_width / 2 + 0.012) / waist - 1
    trunk = frame(up) * (waist, walker.trunk - 0.1, deep)
    yield Solid(pelvis + 0.03 * up, trunk, looks.top, taper)
    yield ball(neck - 0.07 * up, up, (waist * (1 + taper), 0.08, deep * (1 + taper)), looks.sleeve)
    yield ball(pelvis + 0.02 * up, up, (0.97 * waist, 0.13, 0.97 * deep), looks.trousers)
    yield Solid(neck - 0.02 * up, frame(up) * (0.05, 0.11, 0.052), looks.skin, -0.1)
    yield ball(neck + (walker.head - 0.115) * up, up, (0.08, 0.115, 0.096), looks.head)
    yield ball(joints["nose"] - 0.008 * ahead, up, (0.013, 0.022, 0.018), looks.skin)
    for side, _ in SIDES:
        yield from limb(f"shoulder_{side}", f"elbow_{side}", 0.052, 0.041, looks.sleeve)
        yield from limb(f"elbow_{side}", f"wrist_{side}", 0.04, 0.027, looks.forearm)
        yield from limb(f"hip_{side}", f"knee_{side}", 0.084, 0.058, looks.trousers)
        yield from limb(f"knee_{side}", f"ankle_{side}", 0.058, 0.042, looks.trousers)
        hand, ankle, foot = (joints[f"{name}_{side}"] for name in ("hand", "ankle", "foot"))
        wrist = joints[f"wrist_{side}"]
        yield ball(0.8 * hand + 0.2 * wrist, hand - wrist, (0.022, 0.085, 0.04), looks.skin)
        yield ball(0.55 * ankle + 0.45 * foot, foot - ankle, (0.048, 0.135, 0.047), looks.shoes)


def cast(solids: Sequence[Solid], lens: Intrinsics, depth: Floats) -> np.ndarray:
    """Draw into `depth`, and give each pixel's solid, counted from 1."""
    owners = np.zeros(depth.shape, np.uint16)
    rays = lens.rays()
    centres = np.array([s.origin + (s.taper is not None) * s.axes[:, 1] / 2 for s in solids])
    axes = np.array([solid.axes for solid in solids])
    halves = np.array([(1, 1, 1) if s.taper is None else (1.3, 0.5, 1.3) for s in solids])
    corners = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, 8)
    boxes = lens.project(centres[:, None] + (axes * halves[:, None] @ corners).swapaxes(1, 2))
    boxes = np.nan_to_num([boxes.min(axis=1), boxes.max(axis=1) + 1]).clip(0, 1e5).astype(int)
    for number, (solid, inverse) in enumerate(zip(solids, np.linalg.inv(axes), strict=True), 1):
        (left, top), (right, bottom) = boxes[:, number - 1]
        window = np.s_[top:bottom, left:right]
        x, y = rays[0, left:right, 0], rays[top:bottom, :1, 1]
        # Starting the rays at the solid's own distance keeps float32 exact enough.
        near, k = np.float32(solid.origin[2]), np.float32(solid.taper or 0)
        ray = [row[0] * x + (row[1] * y + row[2]) for row in inverse.astype(np.float32)]
        offsets = (inverse @ solid.origin).astype(np.float32)
        at = [near * d - offset for d, offset in zip(ray, offsets, strict=True)]
        a, b, c = (p[0] * q[0] + p[2] * q[2] for p, q in ((ray, ray), (ray, at), (at, at)))
        if solid.taper is None:
            a, b, c = a + ray[1] ** 2, b + ray[1] * at[1], c + at[1] ** 2 - 1
        else:
            radius, flare = 1 + k * at[1], k * ray[1]
            a, b, c = a - flare**2, b - flare * radius, c - radius**2
        square = b * b - a * c
        step = (-b - np.sqrt(abs(square))) / np.maximum(a, np.float32(1e-6))
        hit = (square > 0) & (step + near < depth[window])
        if solid.taper is not None:
            hit &= abs(at[1] + step * ray[1] - 0.5) <= 0.5
        np.copyto(depth[window], step + near, where=hit)
        owners[window][hit] = number
    return owners


def shade(solids: Sequence[Solid], lens: Intrinsics, depth: Floats, owners: np.ndarray) -> Floats:
    """The colours of the pixels that have an owner, in the order of `owners.nonzero()`."""
    shown = owners > 0
    points, own = lens.rays()[shown] * depth[shown][:, None], owners[shown]
    colours = np.zeros(points.shape, np.float32)
    for number in np.unique(own):
        solid, rows = solids[number - 1], np.flatnonzero(own == number)
        inverse = np.linalg.inv(solid.axes)
        places = (points[rows] - solid.origin) @ inverse.T
        normals = (places if solid.taper is None else places * (1, 0, 1)) @ inverse
        light = normals @ _LIGHT / np.linalg.norm(normals, axis=1)
        colours[rows] = solid.paint(places) * (0.68 + 0.36 * light)[:, None]
    return colours
