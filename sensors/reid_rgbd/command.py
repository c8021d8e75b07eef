"""The command `reid record`, which saves a depth or skeleton source for replay."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from reid_plugins import ConfigError, InputError, Run


def record(
    run: Run,
    source: Annotated[str, typer.Argument(help="A recording, or a device such as kinect:")],
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    seconds: Annotated[float | None, typer.Option(min=0, help="Default: until Ctrl-C.")] = None,
) -> None:
    """Save an RGB-D source, with its skeletons, as a folder that replays like the source."""
    from reid_plugins import Reader, ReadOptions, for_seconds, without_secrets

    from . import recorder

    if folder.exists():
        raise ConfigError(f"{folder} already exists: record does not overwrite")
    count = 0
    try:
        frames = for_seconds(
            Reader(run.host).frames(source, ReadOptions()), seconds or float("inf")
        )
        with contextlib.suppress(KeyboardInterrupt), run.progress("Recording") as progress:
            for count in recorder.record(frames, folder):
                progress(count, count + 1)
    except InputError as error:
        raise InputError(f"{without_secrets(source)}: {error}") from None
    run.result({"frames": count, "path": str(folder)}, f"Saved {count} frame(s) in {folder}.")
