"""`python -m recipes`: pack the data, then train and export each network."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import onnx
import rich.console
import rich.progress
import typer

from reid_clothing.training import distilling
from reid_plugins import ReidError, write_private

from . import clothing, clothing_quantising, face, face_finder
from .body import training as body
from .detector import empty_rooms
from .detector import training as detector
from .detector.quantising import quantised
from .face_pruning import pruned
from .heads import Teacher, heads_in
from .job import Job
from .packing import faces, people, scenes
from .person_check import with_person_output

Raw = Annotated[Path, typer.Argument(help="The folder of data sets; see docs/models.md.")]
Packs = Annotated[Path, typer.Argument(help="The folder of packs.")]
Intel = Annotated[Path, typer.Argument(help="The folder of Intel's .xml and .bin files.")]
Out = Annotated[Path, typer.Argument(help="The folder for checkpoints and finished networks.")]
Steps = Annotated[int, typer.Option(min=1, help="A rerun carries on from its checkpoint.")]
Batch = Annotated[int, typer.Option(min=2, help="Pictures a step.")]

app = typer.Typer(
    help="Pack the data, then train and export each shipped network.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    add_completion=False,
)


@app.command()
def pack_people(
    raw: Raw,
    packs: Packs,
    pose: Annotated[Path, typer.Option(help="MediaPipe's pose_landmark_full.tflite.")],
) -> None:
    """Write people.npz, for clothing, body and detector."""
    people.pack(raw, pose, packs / "people.npz", _track)


@app.command()
def pack_scenes(
    raw: Raw,
    packs: Packs,
    detr: Annotated[str, typer.Option(help="A folder, or a hub name.")] = "facebook/detr-resnet-50",
) -> None:
    """Write scenes.npz, for detector."""
    scenes.pack(raw, detr, packs / "scenes.npz", _track)


@app.command()
def pack_faces(
    raw: Raw, packs: Packs, yunet: Annotated[Path, typer.Option(help="YuNet's ONNX file.")]
) -> None:
    """Write faces.npz, for face."""
    faces.pack(raw, yunet, packs / "faces.npz", _track)


def _add(
    name: str, train: Callable[[Job], None], own_steps: int, own_batch: int, help: str
) -> None:
    @app.command(name, help=help)
    def command(
        packs: Packs, intel: Intel, out: Out, steps: Steps = own_steps, batch: Batch = own_batch
    ) -> None:
        _run(train, Job(name, packs, intel, out, steps, batch, _track))


_add(
    "clothing", clothing.train, distilling.STEPS, distilling.BATCH, "Train both clothing networks."
)
_add("face", face.train, face.STEPS, face.BATCH, "Train face.onnx.")
_add("body", body.train, body.STEPS, body.BATCH, "Train body.onnx.")
_add("detector", detector.train, detector.STEPS, detector.BATCH, "Train detector.onnx.")


@app.command("empty-rooms")
def train_on_empty_rooms(
    raw: Raw,
    packs: Packs,
    intel: Intel,
    out: Out,
    steps: Steps = empty_rooms.STEPS,
    batch: Batch = empty_rooms.BATCH,
) -> None:
    """Train the detector in OUT further, on rooms with nobody in them."""
    job = Job("empty-rooms", packs, intel, out, steps, batch, _track)
    _run(partial(empty_rooms.train, raw=raw), job)


@app.command()
def quantise_detector(raw: Raw, out: Out) -> None:
    """Turn the detector.onnx in OUT to 8-bit integers."""
    path = out / "detector.onnx"
    write_private(path, quantised(raw, onnx.load(path)))


@app.command()
def quantise_clothing(raw: Raw, out: Out) -> None:
    """Give each clothing network in OUT a copy in 8-bit integers."""
    for name in ("clothing", "clothing-fast"):
        model = onnx.load(out / f"{name}.onnx")
        write_private(out / f"{name}.int8.onnx", clothing_quantising.quantised(raw, model))


@app.command()
def person_check(raw: Raw, out: Out) -> None:
    """Give the body.onnx in OUT its output `person`, using the installed detector."""
    path = out / "body.onnx"
    write_private(path, with_person_output(raw, onnx.load(path)))


@app.command()
def prune_face(raw: Raw, out: Out) -> None:
    """Make the face.onnx in OUT quicker, using the installed finder."""
    path = out / "face.onnx"
    write_private(path, pruned(raw, onnx.load(path)))


@app.command()
def finder(
    raw: Raw,
    out: Out,
    yunet: Annotated[Path, typer.Option(help="YuNet's ONNX file.")],
    steps: Steps = face_finder.STEPS,
) -> None:
    """Train finder.onnx, on a CPU, using the installed body network."""
    face_finder.train(list(heads_in(raw, Teacher(yunet))), out / "finder.onnx", steps, _track)


def _run(train: Callable[[Job], None], job: Job) -> None:
    train(job)
    job.checkpoint.unlink(missing_ok=True)


def _track(steps: range, label: str) -> Iterable[int]:
    return rich.progress.track(steps, label, console=rich.console.Console(stderr=True))


if __name__ == "__main__":
    try:
        app(prog_name="python -m recipes")
    except (ReidError, OSError) as error:
        sys.exit(f"error: {error}")
