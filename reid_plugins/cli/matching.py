"""The commands on single inputs: `reid enroll`, `identify`, `describe` and `draw`."""

import functools
import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import reid_plugins as reid

from .. import Match
from ..contracts.errors import ConfigError, InputError
from ..io.hints import Hints, read_options
from .hints import As, BodyId, Kind, hints_of
from .run import GalleryRun, Run

Top = Annotated[int, typer.Option(min=1, help="How many candidates to list.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Read and describe in so many processes, through Ray.")
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do so on a Ray cluster: HOST:PORT or auto.")
]
Rerank = Annotated[
    bool, typer.Option("--rerank", help="k-reciprocal re-ranking, of all the probes together.")
]


def enroll(
    run: GalleryRun,
    paths: Annotated[list[str], typer.Argument(help="Folders of people, or one person's inputs.")],
    hints: Hints,
    name: Annotated[str | None, typer.Option(help="All paths are this person's.")] = None,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Add people to a gallery.

    Without --name, each sub-folder is a person. A file is one observation; a folder, one sequence.
    """
    if name is None and (files := [path for path in paths if not os.path.isdir(path)]):
        problem = (
            "is a file: say whose it is with --name" if os.path.exists(files[0]) else "is not there"
        )
        raise ConfigError(f"{files[0]} {problem}")
    with (
        run.cluster(workers, ray) as cluster,
        run.gallery(create=True) as gallery,
        run.progress("Enrolling") as progress,
    ):
        if name is None:
            done = gallery.enroll_folder(
                *paths, on_error=run.failed, progress=progress, cluster=cluster, **hints
            )
        else:
            done = gallery.enroll(
                name, *paths, on_error=run.failed, progress=progress, cluster=cluster, **hints
            )
    text = f"Enrolled {done.added} observation(s) of {done.people} people in {gallery.label}"
    text += f"; {done.already_present} already there" if done.already_present else ""
    text += f"; {done.claimed} earlier visit(s) are theirs" if done.claimed else ""
    run.result(asdict(done) | {"failed": run.failures}, text + ".")


def identify(
    run: GalleryRun,
    paths: Annotated[list[str], typer.Argument(help="Each file or folder is one probe.")],
    hints: Hints,
    top: Top = 5,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with pictures.")] = None,
    rerank: Rerank = False,
) -> None:
    """Say who each probe is, and on what evidence."""

    with run.gallery() as gallery, run.progress("Identifying") as progress:
        options = read_options(hints)
        gallery.pipeline.reader.check_outputs([(report, "HTML")], paths, options)
        matches: Iterable[Match] = gallery.identify_many(
            paths, top=top, rerank=rerank, on_error=run.failed, progress=progress, **hints
        )
        if report:
            matches = list(matches)
            read = gallery.pipeline.reader.read_everyone
            people_in = functools.lru_cache(1)(lambda path: read(path, options, lambda error: None))
            seen = ((p, m) for m in matches for p in people_in(m.source) if p.body == m.body)
            reid.write_private(report, reid.match_page(gallery, seen).encode())
        for match in matches:
            show_match(run, match)
            if not run.has_reader:
                break


def describe(
    run: Run,
    paths: Annotated[list[str], typer.Argument(help="Each file or folder is one observation.")],
    hints: Hints,
) -> None:
    """Print a line of JSON with each input's templates, to post to `reid serve`."""
    pipeline = reid.Pipeline(run.config, host=run.host)
    for templates in pipeline.describe_many(paths, read_options(hints), run.failed):
        print(templates.model_dump_json(), flush=True)
        if not run.has_reader:
            break


def show_match(run: Run, match: Match) -> None:
    if run.as_json:
        run.result(match.to_dict())
        return
    verdict = (
        f"{match.identity} (probability {match.probability:.2f})"
        if match.identity
        else match.decision
    )
    cues = list(dict.fromkeys(cue for candidate in match.candidates for cue in candidate.cues))
    table = [["candidate", "evidence", *(f"{cue} (score)" for cue in cues)]]
    for each in match.candidates:
        terms = (each.cues.get(cue) for cue in cues)
        cells = (f"{term.evidence:+.1f} ({term.score:.2f})" if term else "-" for term in terms)
        table.append([each.identity, f"{each.evidence:+.1f}", *cells])
    place = ", body {} at {}, {} ({} × {})".format(match.body, *match.box) if match.box else ""
    why = f". {match.reason}" if match.reason else ""
    run.result(None, f"{match.source}{place}: {verdict}{why}", table)
    run.result(None, "".join(f"  no {cue}: {reason}\n" for cue, reason in match.abstained.items()))


def draw(
    run: Run,
    source: Annotated[str, typer.Argument(help="A crop, a sequence or a recording.")],
    out: Annotated[Path, typer.Option(help="The folder for a picture from each cue.")] = Path(
        "drawn"
    ),
    body: BodyId = None,
    kind: As = Kind.crop,
) -> None:
    """Draw what each cue sees: parts and features, the gait energy image, the face, the mesh."""
    from urllib.parse import quote

    pipeline, files = reid.Pipeline(run.config, host=run.host), {}
    paths = {cue: out / f"{quote(cue.name, safe='')}.png" for cue in pipeline.cues}
    pipeline.reader.check_outputs([(path, "PNG") for path in paths.values()], [source])
    observation = pipeline.observe(source, read_options(hints_of(body=body, kind=kind)))
    for cue, path in paths.items():
        if (picture := cue.draw(observation)) is not None:
            reid.write_private(path, reid.encode_png(picture))
            files[cue.name] = str(path)
    if not files:
        raise InputError(f"{observation.source}: no cue has anything to draw; try --preset sdalf")
    run.result(files, "\n".join(f"Wrote {file}." for file in files.values()))


COMMANDS = {"describe": describe, "draw": draw, "enroll": enroll, "identify": identify}
