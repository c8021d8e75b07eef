"""The command `reid watch`."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import reid_plugins as reid

from ..contracts.errors import ConfigError, ReidError
from ..io.times import when
from .hints import Fps, hints_of
from .matching import Ray, Workers
from .run import GalleryRun
from .visits import summary_lines

Each = list[str] | None


def watch(
    run: GalleryRun,
    sources: Annotated[
        list[str], typer.Argument(help="Videos, folders, rtsp://…, http://…, webcam:0, kinect:")
    ],
    camera: Annotated[Each, typer.Option(help="Its name. Default: the source's.")] = None,
    time: Annotated[Each, typer.Option(help="When it starts. Default: its own, else now.")] = None,
    detector: Annotated[
        Each, typer.Option(help="people, yolox[:FILE], background, depth or mot:FILE.")
    ] = None,
    calibration: Annotated[Each, typer.Option(help="The camera's, for the height cue.")] = None,
    fps: Fps = None,
    tracks: Annotated[
        Path | None, typer.Option(help="At the end, write every box and who it was, as one CSV.")
    ] = None,
    mot: Annotated[Path | None, typer.Option(help="Write the tracks in MOT format.")] = None,
    render: Annotated[
        Path | None, typer.Option(help="Write a video with each person as finally decided.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page that sums up the run.")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Follow people through videos and cameras, and say who they are. Ctrl-C keeps what is done.

    Give --camera, --time, --detector and --calibration once for all sources, or once for each.
    """

    def each(name: str, values: Each) -> list[Any]:
        if values and len(values) not in (1, len(sources)):
            raise ConfigError(f"give --{name} once, or once for each of the {len(sources)} sources")
        return values * (len(sources) // len(values)) if values else [None] * len(sources)

    def numbered(path: Path | None) -> list[Path | None]:
        if path is None or len(sources) == 1:
            return [path] * len(sources)
        return [path.with_stem(f"{path.stem}-{n}") for n in range(1, len(sources) + 1)]

    columns: list[list[Any]] = [
        sources,
        each("camera", camera),
        [hints_of(time=text)["time"] for text in each("time", time)],
        each("detector", detector),
        each("calibration", calibration),
        [fps] * len(sources),
        numbered(mot),
        numbered(render),
    ]
    feeds = [reid.Feed(*values) for values in zip(*columns, strict=True)]
    with run.cluster(workers, ray) as cluster, run.gallery(create=True) as gallery:
        if not detector:
            _offer_a_model(run, gallery.pipeline.reader)
        sightings = set[int]()
        with _until_interrupted() as stop:
            for event in gallery.watch(
                *feeds,
                tracks=tracks,
                report=report,
                stop=stop,
                on_error=run.failed,
                cluster=cluster,
            ):
                run.result(event.to_dict(), _line(event))
                if event.sighting:
                    sightings.add(event.sighting)
                # Recordings are finished for the gallery and the files; a camera has no end.
                if not run.has_reader and any(map(gallery.pipeline.reader.is_live, sources)):
                    stop.set()
        lines = summary_lines(gallery.summary(sightings=sightings))
    if not run.as_json:
        run.result(None, f"\n{lines}")
    elif run.has_reader:
        run.notice(lines)


def _offer_a_model(run: GalleryRun, reader: "reid.Reader") -> None:
    detectors = reader.detectors
    model = next((each.model for each in detectors.ranked()), None)
    if (
        model
        and not model.path()
        and not detectors.configured
        and sys.stdin.isatty()
        and sys.stderr.isatty()
    ):
        question = f"For ordinary video, download {model.name} from {model.url}?"
        if typer.confirm(question, err=True):
            try:
                with run.progress(model.name) as progress:
                    model.pull(progress)
            except ReidError as error:
                run.notice(f"notice: {error}")


@contextmanager
def _until_interrupted() -> Iterator[threading.Event]:
    """The first signal ends the work in good order; a second one is not caught."""
    stop = threading.Event()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def interrupted(*_: object) -> None:
        stop.set()
        restore()

    for number in before:
        signal.signal(number, interrupted)
    try:
        yield stop
    finally:
        restore()


def _line(event: "reid.Event") -> str:
    from ..host.cues import LACKING

    sureness = f" (probability {event.probability:.2f})" if event.probability else ""
    who = f"{event.identity}{sureness}" if event.identity else "nobody known"
    why = f". {event.reason}" if event.reason else ""
    if event.reason:
        # A cue for another kind of sensor has nothing new to say of each track.
        tried = {cue: r for cue, r in event.abstained.items() if not r.startswith(LACKING)}
        why += "".join(f" No {cue}: {reason}." for cue, reason in tried.items())
    what = {
        "appeared": "appeared",
        "identified": f"is {who}",
        "left": f"left after {event.seconds:.1f} s: {who}{why}",
        "revised": f"was {who}{why}",
    }
    return f"{when(event.time)}  {event.camera}  track {event.track} {what[event.event]}"


COMMANDS = {"watch": watch}
