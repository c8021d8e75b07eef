"""The command `reid measure`, which prints a person's body measures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reid_plugins import InputError, Run, hints

if TYPE_CHECKING:
    from reid_plugins import Observation


def measure(
    run: Run,
    source: Annotated[str, typer.Argument(help="A recording, a skeleton file or a device.")],
    picture: Annotated[
        Path | None, typer.Option(help="Draw the mesh and geodesics as PNG.")
    ] = None,
    mesh: Annotated[Path | None, typer.Option(help="Write them as PLY (extra: mesh).")] = None,
    view: Annotated[
        bool, typer.Option("--view", help="Show them in a window (extra: mesh).")
    ] = False,
    body: hints.BodyId = None,
    sensor: hints.Family = None,
    floor: hints.Floor = None,
) -> None:
    """Print a person's measures in centimetres."""
    from reid_plugins import Reader, ReadOptions

    from .body import measures
    from .walking import NAMES, walking_measures

    options = ReadOptions(body=body, sensor=sensor, floor=hints.hints_of(floor=floor)["floor"])
    reader = Reader(run.host, config=run.config)
    reader.check_outputs([(picture, "PNG"), (mesh, "PLY")], [source])
    observation = reader.read(source, options, run.failed)
    found = {
        name: (each.value, each.error, "")
        if "ratio" in name
        else (100 * each.value, 100 * each.error, "cm")
        for name, each in measures(observation).items()
    }
    if not found:
        raise InputError(
            f"{source}: nothing to measure without a skeleton or a whole body in depth"
        )
    walk = observation.skeleton and walking_measures(observation.skeleton, observation.floor)
    if isinstance(walk, tuple):
        for index, (scale, unit) in enumerate(((60, "steps/min"), (100, "cm"))):
            found[NAMES[index]] = scale * walk[0][index], scale * walk[1][index], unit
    rows = [
        [n, f"{v:.{1 if unit else 3}f} ± {e:.{1 if unit else 3}f} {unit}"]
        for n, (v, e, unit) in found.items()
    ]
    data = {
        n: {"value": round(v, 3), "error": round(e, 3), "unit": u} for n, (v, e, u) in found.items()
    }
    run.result({"source": source, "measures": data}, table=[["measure", "value"], *rows])
    if picture or mesh or view:
        _show(observation, picture, mesh, view)


def _show(observation: "Observation", picture: Path | None, mesh: Path | None, view: bool) -> None:
    from reid_plugins import (
        WRITER_MARK,
        ReidError,
        encode_png,
        import_extra,
        replacing,
        write_private,
    )

    from .drawing import best_surface, draw_body, open3d_mesh

    best, drawn = best_surface(observation), draw_body(observation)
    if best is None or drawn is None:
        raise InputError(f"{observation.source}: there is no depth image to make a mesh from")
    if picture:
        write_private(picture, encode_png(drawn))
    if mesh:
        with replacing(mesh) as partial:
            write = import_extra("open3d", "mesh").io.write_triangle_mesh
            if not write(str(partial), open3d_mesh(best[1])):
                raise ReidError(f"{mesh}: Open3D cannot write it; does its name end in .ply?")
            comment = f"comment {WRITER_MARK}\nend_header".encode()
            partial.write_bytes(partial.read_bytes().replace(b"end_header", comment, 1))
    if view:
        import_extra("open3d", "mesh").visualization.draw_geometries([open3d_mesh(best[1])])
