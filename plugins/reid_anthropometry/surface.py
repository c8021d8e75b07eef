"""Measures of the body's surface in one depth image."""

from dataclasses import dataclass, field

import numpy as np

from reid_plugins import DepthView, Floats, Skeleton, unit_rows

from .geodesic import geodesic, smooth_surface
from .pose import both, mean_of, turn, up_of
from .skeletal import is_upright

GEODESICS = {
    "geodesic to left shoulder": "shoulder_left",
    "geodesic to left hip": "hip_left",
    "geodesic to right hip": "hip_right",
}
# Each width, with its level as a share of the height from the floor up.
_WIDTHS = {
    "head width": 0.94,
    "width at shoulders": 0.79,
    "width at chest": 0.71,
    "width at thighs": 0.36,
}
NAMES = ("height", *_WIDTHS, *GEODESICS)
_FRONTAL = np.cos(np.radians(25))
_SKIN_TO_JOINT = 0.2


@dataclass
class Surface:
    points: Floats
    values: dict[str, float] = field(default_factory=dict)
    paths: list[Floats] = field(default_factory=list)
    """The pixels of each geodesic."""


def measure_surface(view: DepthView, pose: Skeleton | None, floor: Floats | None) -> Surface:
    """`pose` is the skeleton in this one frame."""
    surface = Surface(smooth_surface(view))
    points = surface.points[np.isfinite(surface.points[..., 0])]
    if len(points) < 200:
        return surface
    if pose:
        up, facing = up_of(pose, floor), float(np.cos(turn(pose)[0]))
        if not is_upright(pose, up)[0]:
            return surface
        if facing > _FRONTAL:
            _add_geodesics(surface, view, pose)
    else:
        up, facing = _long_axis(points) if floor is None else floor[:3], np.nan
    (left, top), (rows, columns) = view.origin, view.depth.shape
    if top == 0 or (floor is None and top + rows >= view.lens.height):
        return surface
    heights = points @ up
    heights += -np.quantile(heights, 0.002) if floor is None else floor[3]
    # The crown is about as far behind the highest point in view as a pixel is above it.
    height = float(np.sort(heights)[-3] + 0.5 * points[:, 2].mean() / view.lens.fy)
    if not 0.8 < height < 2.4 or (pose and _reaches_up(pose, up)):
        return surface
    surface.values["height"] = height
    if left > 0 and left + columns < view.lens.width:
        surface.values |= _widths(points, heights / height, up, facing)
    return surface


def _long_axis(points: Floats) -> Floats:
    axis = np.linalg.eigh(np.cov(points[::5].T))[1][:, -1]
    return np.asarray(axis * -np.sign(axis[1]) if abs(axis[1]) > 0.5 else np.array([0.0, -1, 0]))


def _reaches_up(pose: Skeleton, up: Floats) -> bool:
    return any((wrist[0] - pose["neck"][0]) @ up > 0 for wrist in both(pose, "wrist"))


def _widths(points: Floats, levels: Floats, up: Floats, facing: float) -> dict[str, float]:
    """Valid from the front or the back, with the arms down."""
    bands = {name: points[abs(levels - level) < 0.012] for name, level in _WIDTHS.items()}
    if min(map(len, bands.values())) < 10:
        return {}
    shoulders = bands["width at shoulders"]
    level = shoulders - np.outer(shoulders @ up, up)
    across = np.linalg.eigh(np.cov(level.T))[1][:, -1]
    widths = {n: float(np.ptp(np.quantile(b @ across, (0.01, 0.99)))) for n, b in bands.items()}
    head, broad, chest, _ = widths.values()
    is_square_on = abs(across @ unit_rows(level.mean(axis=0))) < 0.42 and not abs(facing) < _FRONTAL
    return widths if is_square_on and 2 * head < broad < 0.65 and chest < 1.3 * broad else {}


def _add_geodesics(surface: Surface, view: DepthView, pose: Skeleton) -> None:
    """From the centre of the torso, between the points of skin that lie over the joints."""
    # A Kinect's own torso joint lies close to its hips, which would leave those paths too short.
    centre = mean_of(*both(pose, "shoulder"), *both(pose, "hip"))[0]
    for name, joint in GEODESICS.items():
        ends = np.array([centre, pose[joint][0]])
        pixels = view.lens.project(ends) - view.origin
        if np.isfinite(pixels).all() and (found := geodesic(surface.points, *pixels)):
            length, path = found
            skin = surface.points[tuple(path.round().astype(int).T[::-1])][:, 2]
            # Otherwise the path runs over an arm or a bag in front of the torso.
            if (np.linspace(ends[0, 2], ends[1, 2], len(path)) - skin).max() < _SKIN_TO_JOINT:
                surface.values[name] = length
                surface.paths.append(path)
