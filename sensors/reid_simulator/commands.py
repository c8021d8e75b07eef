"""`reid demo` and `reid simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from reid_plugins import Run


def demo(
    run: Run, out: Annotated[Path, typer.Option(help="Where the page goes.")] = Path("reid-demo")
) -> None:
    """Enroll simulated RGB-D walkers, and recognise them at another camera."""
    from .demo import run_demo

    run_demo(run, out)


def simulate(
    run: Run,
    file: Annotated[
        Path, typer.Argument(help="A new .mkv; its skeletons go in a .json beside it.")
    ],
    scene: Annotated[str, typer.Argument(help="Such as 'people=3&camera=2&outfit=1'.")] = "",
) -> None:
    """Write simulated walkers as an Azure Kinect recording."""
    from reid_plugins import ConfigError

    from .recording import write_recording
    from .scene import Stage
    from .sensor import scene_at

    if file.suffix != ".mkv" or file.exists() or file.with_suffix(".json").exists():
        raise ConfigError(f"{file}: give a name that ends in .mkv and is not yet in use")
    stage = Stage(scene_at(scene))
    write_recording(stage.frames(), stage.scene.fps, file)
    run.result({"path": str(file)}, f"Wrote {file}.")
