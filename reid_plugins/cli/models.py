"""The commands for other makers' model files: `reid models list` and `pull`."""

from typing import Annotated

import typer

from ..contracts.errors import ReidError
from .run import Run


def list_models(run: Run) -> None:
    """List the models that can be pulled, and where each one is."""
    data = [
        vars(spec) | {"path": str(path) if (path := spec.path()) else None}
        for spec in run.host.models.values()
    ]
    rows = [[each["name"], each["description"], each["path"] or "not pulled"] for each in data]
    run.result(data, table=[["model", "", "file"], *rows])


def pull(
    run: Run,
    names: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
) -> None:
    """Download models from their makers."""
    pulled = {}
    for spec in [run.host.models[name] for name in names or run.host.models]:
        try:
            with run.progress(spec.name) as progress:
                pulled[spec.name] = str(spec.pull(progress))
        except ReidError as error:
            run.failed(error)
    run.result(pulled, "\n".join(f"{name}: {path}" for name, path in pulled.items()))


COMMANDS = {"models list": list_models, "models pull": pull}
