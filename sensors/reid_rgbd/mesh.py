"""PLY meshes, which Open3D reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reid_plugins import (
    Body,
    Floats,
    Frame,
    InputError,
    Intrinsics,
    ReadOptions,
    Rig,
    Sensor,
    diagnose_import,
    import_extra,
)

from .depth_images import in_metres
from .tables.sensor import read_skeletons

_LENS = Intrinsics(640, 640, 560, 560, 319.5, 319.5)
_DISTANCE = 2.5


def _open3d() -> Any:
    open3d = import_extra("open3d", "mesh")
    # It chats on standard output, which may be carrying JSON.
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d


class Mesh(Sensor):
    """Seen as one depth image. With `NAME.csv` beside it, the mesh is in that skeleton's axes."""

    def diagnose(self) -> Mapping[str, str | None]:
        return {"Open3D": diagnose_import("open3d", "mesh")}

    def claim(self, path: Path) -> Sequence[Path]:
        mesh = path if path.suffix.lower() == ".ply" else path.with_suffix(".ply")
        return [p for p in (mesh, path.with_suffix(".csv")) if p.exists()] if mesh.exists() else []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        open3d = _open3d()
        mesh = open3d.io.read_triangle_mesh(source)
        vertices, triangles = np.asarray(mesh.vertices), np.asarray(mesh.triangles)
        if not len(triangles) or not 0 <= triangles.min() <= triangles.max() < len(vertices):
            raise InputError("not a PLY mesh with faces, or a damaged one")
        size = np.ptp(vertices, axis=0).max()
        if not 0.8 < size < 2.6:
            raise InputError(f"the mesh is {size:.3g} m long: it must be one person, in metres")
        body, floor = Body("1"), None
        if (joints := Path(source).with_suffix(".csv")).exists():
            family, moments = read_skeletons(joints, options)
            body, vertices = next(iter(moments.values()))[0], vertices * family.axes
            floor = family.floor(options.floor)
        else:
            vertices = _stood_up(vertices)
            floor = np.array([0, -1, 0, vertices[:, 1].max()])
        scene = open3d.t.geometry.RaycastingScene()
        scene.add_triangles(vertices.astype(np.float32), triangles.astype(np.uint32))
        rays = np.dstack([np.zeros_like(_LENS.rays()), _LENS.rays()])
        depth = in_metres(scene.cast_rays(rays)["t_hit"].numpy(), 1)
        body = replace(body, mask=depth > 0)
        yield Frame(time=0, depth=depth, rig=Rig(_LENS), bodies=[body], floor=floor)


def _stood_up(vertices: Floats) -> Floats:
    """Upright before the camera, whichever axis was up: the head end narrows most abruptly."""
    centred = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    extents = np.ptp(centred, axis=0)
    thin, wide, tall = np.argsort(extents)
    along = centred[:, tall] / extents[tall] + 0.5

    def breadth(low: float, high: float) -> float:
        band = centred[(along >= low) & (along <= high), wide]
        return float(np.ptp(band)) if len(band) else 0.0

    upper, lower = breadth(0.72, 0.84) - breadth(0.91, 1), breadth(0.16, 0.28) - breadth(0, 0.09)
    if abs(upper - lower) < 0.08 or extents[wide] > 0.75 * extents[tall]:
        raise InputError("cannot tell which way is up: the mesh must be one person, arms down")
    turned = centred[:, [wide, tall, thin]] * (1, -1 if upper > lower else 1, 1)
    return np.asarray(turned + np.array([0, 0, _DISTANCE]))
