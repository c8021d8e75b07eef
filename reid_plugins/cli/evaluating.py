"""`reid evaluate`."""

from typing import Annotated, Any

import typer

from .run import Run

_COLUMNS = {"rank1": "rank-1", "rank5": "rank-5", "rank10": "rank-10", "rank20": "rank-20"}
_COLUMNS |= {"map": "mAP", "minp": "mINP", "nauc": "nAUC"}


def evaluate(
    run: Run,
    dataset: Annotated[str, typer.Argument(help="Its kind; see `reid plugins list`.")],
    path: Annotated[str, typer.Argument(help="Where its files are.")],
) -> None:
    """Measure each cue, and their fusion, on labelled data."""
    from ..evaluation import api

    with run.progress("Describing") as progress:
        result = api.evaluate(
            dataset, path, run.config, host=run.host, on_error=run.failed, progress=progress
        )
    run.result(result, _heading(result), figures_table(result))


def _heading(result: dict[str, Any]) -> str:
    return (
        f"{result['protocol']}\nThe probe's own person at its own camera is {result['same_camera']}. "
        f"{result['queries']} queries; {result['dropped_queries']} dropped for want of a right answer."
    )


def figures_table(result: dict[str, Any]) -> list[list[str]]:
    table = [["", *_COLUMNS.values(), "abstained"]]
    for condition, figures in result.get("conditions", {"": result}).items():
        for name, each in [*figures["cues"].items(), ("fused", figures)]:
            cells = (f"{100 * each[key]:.1f}" for key in _COLUMNS)
            label = f"{condition}: {name}" if condition else name
            table.append([label, *cells, str(each.get("abstained", ""))])
    return table


COMMANDS = {"evaluate": evaluate}
