"""The command `reid measure`, which prints a person's body measures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reid_plugins import InputError, Run, hints

if TYPE_CHECKING:
    from reid_plugins import Observation

_UNITS = {"cadence": (60, "steps/min", 1), "torso to legs ratio": (1, "", 3)}


def measure(
    run: Run,
    source: Annotated[str, typer.Argument(help="A recording, a skeleton file or a device.")],
    picture: Annotated[
        Path | None, typer.Option(help="Draw the mesh, joints and geodesics as PNG.")
    ] = None,
    mesh: Annotated[Path | None, typer.Option(help="Write them as PLY (extra: mesh).")] = None,
    view: Annotated[
        bool, typer.Option("--view", help="Show them in a window (extra: mesh).")
    ] = False,
    body: hints.BodyId = None,
    sensor: hints.Family = None,
    floor: hints.Floor = None,
    detector: hints.DetectorName = None,
) -> None:
    """Print a person's measures in centimetres, each with its standard error."""
    from reid_plugins import Reader, ReadOptions

    from .report import measures, observed

    plane = hints.hints_of(floor=floor)["floor"]
    options = ReadOptions(body=body, sensor=sensor, floor=plane, detector=detector)
    reader = Reader(run.host, config=run.config)
    reader.check_outputs([(picture, "PNG"), (mesh, "PLY")], [source], options)
    found = measures(observation := observed(reader, source, options))
    if not found:
        raise InputError(f"{source}: nothing to measure: {found.abstained['height']}")
    rows, data = [["measure", "value"]], {}
    for name, each in found.items():
        scale, unit, digits = _UNITS.get(name, (100, "cm", 1))
        value, error = scale * each.value, scale * each.error
        rows.append([name, f"{value:.{digits}f} ± {error:.{digits}f} {unit}"])
        data[name] = {"value": round(value, 3), "error": round(error, 3), "unit": unit}
    rows += [[name, f"not measured: {reason}"] for name, reason in found.abstained.items()]
    run.result({"source": source, "measures": data, "abstained": found.abstained}, table=rows)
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
