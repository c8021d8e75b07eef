"""The mesh of a depth view with its joints and geodesics: as a picture, and for Open3D."""

from typing import Any

import cv2
import numpy as np

from reid_plugins import DepthView, Floats, Image, Integers, Observation, import_extra, unit_rows

from .body import skeleton_of, surfaces_of
from .skeletal import BONES
from .surface import Surface

_PICTURE_ROWS, _LONGEST_EDGE = 640, 0.05
_PATH_COLOURS = (228, 87, 46), (23, 130, 200), (46, 160, 90)
_CLAY, _BONE = np.array([214, 206, 194]), (70, 70, 80)
_DRAWN = ("head to neck", "width", "flank", "arm", "thigh", "shin")
_STICKS = [ends for name, ends in BONES.items() if name.endswith(_DRAWN)]


def best_surface(observation: Observation) -> tuple[DepthView, Surface] | None:
    pairs = zip(observation.depths, surfaces_of(observation, skeleton_of(observation)), strict=True)
    return max(pairs, key=lambda pair: (len(pair[1].values), pair[0].depth.size), default=None)


def draw_body(observation: Observation) -> Image | None:
    best = best_surface(observation)
    if best is None or min(best[0].depth.shape) < 2:
        return None
    points, scale = best[1].points, _PICTURE_ROWS / len(best[1].points)
    normals = unit_rows(np.nan_to_num(np.cross(*np.gradient(points, axis=(0, 1)))))
    light = 0.4 + 0.6 * abs(normals @ unit_rows(np.array([-0.3, -0.4, -1])))
    clay = np.where(np.isfinite(points), light[..., None] * _CLAY, 255).astype(np.uint8)
    picture = cv2.resize(clay, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    if pose := best[1].pose:
        for ends in (np.concatenate([pose[a], pose[b]]) for a, b in _STICKS):
            if (abs(pixels := best[0].lens.project(ends) - best[0].origin) < 1e4).all():
                line = ((pixels + 0.5) * scale).astype(np.int32)
                cv2.polylines(picture, [line], False, _BONE, 2, cv2.LINE_AA)
                for column, row in line.tolist():
                    cv2.circle(picture, (column, row), 4, _BONE, -1, cv2.LINE_AA)
    for path, colour in zip(best[1].paths, _PATH_COLOURS, strict=False):
        line = ((path + 0.5) * scale).astype(np.int32)
        cv2.polylines(picture, [line], False, colour, 3, cv2.LINE_AA)
        for column, row in line[[0, -1]].tolist():
            cv2.circle(picture, (column, row), 5, colour, -1, cv2.LINE_AA)
    return np.pad(picture, ((16, 16), (16, 16), (0, 0)), constant_values=255).astype(np.uint8)


def triangles_of(points: Floats) -> Integers:
    """Two for each cell of the grid, as indices into its flattened points; cut at depth jumps."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[:-1, 1:], index[1:, 1:]
    triangles = np.concatenate([np.dstack([a, b, c]), np.dstack([c, b, d])]).reshape(-1, 3)
    return np.asarray(triangles[np.ptp(points[..., 2].ravel()[triangles], axis=1) < _LONGEST_EDGE])


def open3d_mesh(surface: Surface) -> Any:
    """In metres with y up, and with the geodesics painted on."""
    open3d = import_extra("open3d", "mesh")
    colours = np.full(surface.points.shape, _CLAY, np.uint8)
    for path, colour in zip(surface.paths, _PATH_COLOURS, strict=False):
        cv2.polylines(colours, [path.round().astype(np.int32)], False, colour)
    vectors = open3d.utility.Vector3dVector
    mesh = open3d.geometry.TriangleMesh(
        vectors(np.nan_to_num(surface.points).reshape(-1, 3) * (1.0, -1, -1)),
        open3d.utility.Vector3iVector(triangles_of(surface.points)),
    )
    mesh.vertex_colors = vectors(colours.reshape(-1, 3) / 255)
    return mesh.remove_unreferenced_vertices().compute_vertex_normals()
