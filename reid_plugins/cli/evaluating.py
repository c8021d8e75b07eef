"""The commands that measure and adapt: `reid evaluate`, `fuse`, `calibrate` and `train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import reid_plugins as reid

from ..contracts.errors import ConfigError
from .hints import As, Camera, Kind
from .matching import Rerank, Top, show_match
from .run import GalleryRun, Run

_COLUMNS = {"rank1": "rank-1", "rank5": "rank-5", "rank10": "rank-10", "rank20": "rank-20"}
_COLUMNS |= {"map": "mAP", "minp": "mINP", "nauc": "nAUC"}
Layout = Annotated[str, typer.Option(help="How the data is laid out; see `reid plugins list`.")]


def evaluate(
    run: Run,
    dataset: Annotated[str, typer.Argument(help="Its kind; see `reid plugins list`.")],
    path: Annotated[str, typer.Argument(help="Where its files are.")],
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with curves.")] = None,
    scores: Annotated[Path | None, typer.Option(help="Write the partial scores as CSV.")] = None,
    open_set: Annotated[bool, typer.Option("--open-set", help="Also test decisions.")] = False,
    rerank: Rerank = False,
    gallery: Annotated[
        str | None, typer.Option("--gallery", "-g", help="Use its calibration.")
    ] = None,
) -> None:
    """Measure each cue, and their fusion, on labelled data."""

    calibration = None
    if gallery:
        with reid.GalleryAdmin(gallery, create=False) as admin:
            calibration = admin.calibration()
    with run.progress("Describing") as progress:
        result = reid.evaluate(
            dataset,
            path,
            run.config,
            rerank=rerank,
            open_set=open_set,
            report=report,
            scores=scores,
            calibration=calibration,
            host=run.host,
            on_error=run.failed,
            progress=progress,
        )
    heading = (
        f"{result['protocol']}\n{result['people']} people enrolled, {result['probes']} probes, "
        f"{result['cameras'] or 'no'} named camera(s).\n"
        f"The probe's own person at its own camera is "
        f"{result['same_camera']}. {result['queries']} queries; {result['dropped_queries']} "
        "dropped for want of a right answer."
    )
    run.result(result, heading, _figures_table(result))
    if (decisions := result.get("open_set")) and not run.as_json:
        rows = [
            [
                name.replace("_", " "),
                f"{each['share']:.1%}",
                "{:.1%} to {:.1%}".format(*each["interval"]),
            ]
            for name, each in decisions.items()
            if isinstance(each, dict) and each.get("interval")
        ]
        heading = f"\nWith half the people enrolled (Cllr {decisions['cllr']:.3f}):"
        run.result(None, heading, [["", "share", "95% interval"], *rows])


def _figures_table(result: dict[str, Any]) -> list[list[str]]:
    table = [["", *_COLUMNS.values(), "abstained"]]
    for condition, figures in result.get("conditions", {"": result}).items():
        for name, each in [*figures["cues"].items(), ("fused", figures)]:
            cells = (f"{100 * each[key]:.1f}" for key in _COLUMNS)
            label = f"{condition}: {name}" if condition else name
            table.append([label, *cells, str(each.get("abstained", ""))])
    return table


def fuse(
    run: Run,
    files: Annotated[list[Path], typer.Argument(help="CSV: probe,candidate,cue,score[,truth].")],
    figures: Annotated[
        bool, typer.Option("--figures", help="Print accuracy, not matches.")
    ] = False,
    top: Top = 5,
) -> None:
    """Fuse partial scores, from `evaluate --scores` or from other systems. Higher is more alike."""

    fused = reid.fuse(files, run.config, top=top, host=run.host)
    if not figures:
        for match in fused.matches:
            show_match(run, match)
    elif fused.figures:
        run.result(fused.figures, table=_figures_table(fused.figures))
    else:
        raise ConfigError("--figures needs a `truth` column that names one of several candidates")


def calibrate(
    run: GalleryRun,
    path: Annotated[str | None, typer.Argument(help="Labelled data. Default: the gallery.")] = None,
    dataset: Layout = "folders",
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="PATH holds many people: learn --camera's look.")
    ] = False,
    camera: Camera = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the shipped one.")] = False,
) -> None:
    """Fit the evidence to this site, and store that in the gallery."""
    if unlabelled != bool(camera) or (unlabelled and not path):
        raise ConfigError("--unlabelled goes with a PATH and --camera")
    if reset and path:
        raise ConfigError("--reset takes no PATH: reset first, then calibrate")
    with run.gallery(create=bool(path)) as gallery, run.progress("Describing") as progress:
        if reset:
            gallery.set_calibration(None)
            return run.result({"reset": True}, "The shipped calibration is back in use.")
        if path and camera:
            count = gallery.learn_camera(camera, path, on_error=run.failed, progress=progress)
            return run.result(
                {"observations": count}, f"Learned {camera} from {count} observations."
            )
        done = gallery.calibrate(path, dataset=dataset, on_error=run.failed, progress=progress)
    rows = [
        [name, f"{each['separation']:.2f}", f"{each['reliability']:.2f}"]
        if each
        else [name, "too little data", ""]
        for name, each in done.cues.items()
    ]
    outcome = "Stored." if done.stored else "No better, so only the cues' weights are stored."
    text = (
        f"{done.people} people. Cllr on those held out: {done.cllr_before:.3f} before, "
        f"{done.cllr_after:.3f} after. {outcome}"
    )
    text += (
        f" What was learned in fitting is stored for: {', '.join(done.fitted)}."
        if done.fitted
        else ""
    )
    table = [["cue", "separation", "reliability"], *rows]
    return run.result(asdict(done) | {"stored": done.stored}, text, table)


def train(
    run: Run,
    path: Annotated[str, typer.Argument(help="One folder a person, as for enroll.")],
    out: Annotated[Path, typer.Option(help="The new model file.")] = Path("model.onnx"),
    cue: Annotated[str, typer.Option(help="Whose network: clothing or gait.")] = "clothing",
    dataset: Layout = "folders",
    kind: As = Kind.crop,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
    hold_out: Annotated[int | None, typer.Option(min=0, help="People to score on.")] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Follow the shipped model's recipe.")
    ] = False,
    teacher: Annotated[
        Path | None, typer.Option(help="The network to start from: ONNX, or OpenVINO's .xml.")
    ] = None,
    scenery: Annotated[
        Path | None, typer.Option(help="Pictures with nobody in them, for backgrounds.")
    ] = None,
) -> None:
    """Fine-tune a cue's network on your own people (extra: train). A rerun carries on."""

    done = reid.train(
        path,
        out,
        cue=cue,
        dataset=dataset,
        kind=kind.value,
        hold_out=hold_out,
        host=run.host,
        on_error=run.failed,
        track=run.track,
        steps=steps,
        from_scratch=from_scratch,
        teacher=teacher,
        scenery=scenery,
    )
    rows = [
        [w, f"{done[w]['rank1']:.1%}", f"{done[w]['map']:.1%}"]
        for w in ("before", "after")
        if done[w]
    ]
    text = (
        f"Trained on {done['trained_on']} people, with {done['held_out']} held out. To use it, set "
        f"`cues: {{{cue}: {{model: {out}}}}}` and run `reid gallery reindex`."
    )
    run.result(done, text, [["", "rank-1", "mAP"], *rows])


COMMANDS = {"evaluate": evaluate, "fuse": fuse, "calibrate": calibrate, "train": train}
