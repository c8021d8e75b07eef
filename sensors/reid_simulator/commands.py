"""`reid demo` and `reid simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from reid_plugins import Run


def demo(
    run: Run,
    out: Annotated[Path, typer.Option(help="Where the page goes.")] = Path("reid-demo"),
    seed: Annotated[int, typer.Option(help="Another gives other walkers.")] = 0,
) -> None:
    """Enroll simulated RGB-D walkers, and recognise them at another camera."""
    from .demo import run_demo

    run_demo(run, out, seed)


def simulate(
    run: Run,
    file: Annotated[
        Path,
        typer.Argument(help="A new .mkv, with its skeletons in a .json; or a folder for --crowd."),
    ],
    scene: Annotated[str, typer.Argument(help="Such as 'people=3&camera=2&outfit=1'.")] = "",
    crowd: Annotated[
        int | None,
        typer.Option(min=1, help="A crop each of so many walkers, from the scene's first on."),
    ] = None,
) -> None:
    """Write simulated walkers as an Azure Kinect recording, or as labelled crops."""
    from reid_plugins import ConfigError

    from .recording import write_recording
    from .scene import Stage
    from .sensor import scene_at

    if crowd:
        _write_crowd(run, file, scene, crowd)
    elif file.suffix != ".mkv" or file.exists() or file.with_suffix(".json").exists():
        raise ConfigError(f"{file}: give a name that ends in .mkv and is not yet in use")
    else:
        stage = Stage(scene_at(scene))
        write_recording(stage.frames(), stage.scene.fps, file)
    run.result({"path": str(file)}, f"Wrote {file}.")


def _write_crowd(run: Run, folder: Path, scene: str, count: int) -> None:
    from reid_plugins import (
        InputError,
        Reader,
        ReadOptions,
        check_outputs,
        encode_png,
        write_private,
    )

    from .sensor import scene_at

    given, reader = scene_at(scene), Reader(run.host)
    name = f"camera-{given.camera}-outfit-{given.outfit}-take-{given.take}.png"
    first = min(given.people, default=1)
    files = {person: folder / f"walker-{person}" / name for person in range(first, first + count)}
    check_outputs((file, "PNG") for file in files.values())
    for index in run.track(range(count), "Drawing"):
        person = first + index
        address = f"simulator:fps=3&seconds=1.4&{scene}&people={person}"
        if (crop := reader.read(address, ReadOptions(), run.failed).picture()) is None:
            raise InputError(f"{address}: the walker is never in plain view")
        write_private(files[person], encode_png(crop))
