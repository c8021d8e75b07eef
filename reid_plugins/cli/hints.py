"""Typer options that say what an input's files do not, such as its camera and time."""

import enum
from typing import Annotated

import typer

from ..contracts.errors import ConfigError
from ..io.hints import Hints
from ..io.times import seconds_of


class Kind(enum.StrEnum):
    crop = "crop"
    face = "face"
    silhouette = "silhouette"


Camera = Annotated[str | None, typer.Option(help="The camera that saw it.")]
Time = Annotated[
    str | None,
    typer.Option(help="When, in ISO 8601 or Unix seconds. Default: the recording's own, else now."),
]
BodyId = Annotated[
    str | None,
    typer.Option(help="Which person, if there are several; in a picture, from 1 on the left."),
]
As = Annotated[Kind, typer.Option("--as", help="What the images show.")]
Family = Annotated[
    str | None,
    typer.Option(help="The tracker behind a skeleton file: kinect-v1, kinect-v2, azure or openni."),
]
Floor = Annotated[
    str | None,
    typer.Option(metavar="A,B,C,D", help="The floor plane, in the file's axes and metres."),
]


DetectorName = Annotated[
    str | None, typer.Option(help="For video: people, yolox[:FILE], background, depth or mot:FILE.")
]
Lens = Annotated[str | None, typer.Option(help="A camera's calibration file, for the height cue.")]
Fps = Annotated[float | None, typer.Option(min=0.01, help="Of what has no clock. Default: 25.")]


def hints_of(
    camera: Camera = None,
    time: Time = None,
    body: BodyId = None,
    kind: As = Kind.crop,
    sensor: Family = None,
    floor: Floor = None,
    detector: DetectorName = None,
    calibration: Lens = None,
    fps: Fps = None,
) -> Hints:
    """Parse these options. A command with a parameter of the type `Hints` gets them all."""
    return {
        "camera": camera,
        "time": None if time is None else seconds_of(time),
        "body": body,
        "kind": kind.value,
        "sensor": sensor,
        "floor": None if floor is None else _plane(floor),
        "detector": detector,
        "calibration": calibration,
        "fps": fps,
    }


def _plane(text: str) -> tuple[float, float, float, float]:
    try:
        a, b, c, d = map(float, text.split(","))
    except ValueError:
        raise ConfigError(f"--floor '{text}' must be four numbers, such as 0,1,0,0.9") from None
    return a, b, c, d
