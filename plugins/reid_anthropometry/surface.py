"""Measures of the body's surface in one depth image."""

from dataclasses import dataclass, field

import numpy as np

from reid_plugins import Abstention, DepthView, Floats, Skeleton, unit_rows

from .geodesic import geodesic, smooth_surface
from .pooling import Measure
from .pose import both, is_erect, mean_of, turn, up_of
from .stature import long_axis, stature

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
    pose: Skeleton | None
    values: dict[str, float] = field(default_factory=dict)
    paths: list[Floats] = field(default_factory=list)
    """The pixels of each geodesic."""
    stature: Measure | Abstention = field(default=Abstention("too few pixels of depth"))


def measure_surface(view: DepthView, pose: Skeleton | None, floor: Floats | None) -> Surface:
    """`pose` is the skeleton in this one frame."""
    surface = Surface(smooth_surface(view), pose)
    points = surface.points[np.isfinite(surface.points[..., 0])]
    if len(points) < 200:
        return surface
    if pose:
        up, facing = up_of(pose, floor), float(np.cos(turn(pose)[0]))
        if facing > _FRONTAL and is_erect(pose, up)[0]:
            _add_geodesics(surface, view, pose)
    else:
        up, facing = long_axis(points) if floor is None else floor[:3], np.nan
    ground = -float(np.quantile(points @ up, 0.002)) if floor is None else floor[3]
    surface.stature = stature(view, surface.points, np.append(up, ground), pose, floor is not None)
    if isinstance(surface.stature, Measure):
        surface.values["height"] = height = surface.stature.value
        columns = view.origin[0] + np.flatnonzero(view.depth.any(axis=0))
        if columns[0] > 0 and columns[-1] < view.lens.width - 1:
            surface.values |= _widths(points, (points @ up + ground) / height, up, facing)
    return surface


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
