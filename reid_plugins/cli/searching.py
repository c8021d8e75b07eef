"""The command `reid search`: by photo or clip, by name, or by description."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import reid_plugins as reid

from ..contracts.attributes import COLOURS
from ..contracts.errors import ConfigError
from ..io.times import when
from .gallery import write_pictures
from .hints import As, BodyId, Kind, Time, hints_of
from .run import GalleryRun
from .visits import Since, Until

_Row = dict[str, Any]
_PLACE = "camera", "time", "seconds", "source", "picture"


def search(
    run: GalleryRun,
    who: Annotated[
        str | None, typer.Argument(help="A photo, a clip, or a name in the gallery.")
    ] = None,
    upper: Annotated[str | None, typer.Option(help=f"The top: {', '.join(COLOURS)}.")] = None,
    lower: Annotated[str | None, typer.Option(help="The bottom, likewise.")] = None,
    height: Annotated[str | None, typer.Option(help="Such as 170-185, or 1.70-1.85.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera's sightings.")] = None,
    since: Since = None,
    until: Until = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Default: 5 for a photo, 20 for a description.")
    ] = None,
    pictures: Annotated[Path | None, typer.Option(help="Write each one's picture here.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with them.")] = None,
    time: Time = None,
    body: BodyId = None,
    kind: As = Kind.crop,
) -> None:
    """List where and when a person was seen. With no photo or name, describe them."""
    from ..io.pages import render

    if bool(who) == bool(upper or lower or height):
        raise ConfigError("give a photo, a clip or a name; or else --upper, --lower or --height")
    reid.check_outputs([(report, "HTML")], [who, run.config_file])
    span: dict[str, Any] = {"since": since, "until": until}
    keys, reason, abstained = ["identity", "match", "evidence"], None, {}
    is_name = who and not os.path.exists(who)
    with run.admin() if is_name else run.gallery() as gallery:
        if not isinstance(gallery, reid.Gallery):
            own = gallery.sightings(who or "", camera, **span)
            rows = [_row(who, True, None, each, None, {}) for each in own]
        elif who:
            hints = hints_of(time=time, body=body, kind=kind)
            found = gallery.search(who, top=top or 5, seen_by=camera, **span, **hints)
            matched, reason, abstained = (
                found.match.identity,
                found.match.reason,
                found.match.abstained,
            )
            rows = [
                _row(each.identity, each.identity == matched, each.evidence, own, reason, abstained)
                for each, own in found.found
            ]
        else:
            keys, asked = ["identity", "fit", "upper", "lower", "height"], span | {"camera": camera}
            with run.progress("Naming colours") as progress:
                alike = gallery.search_by_description(
                    upper=upper,
                    lower=lower,
                    height=height,
                    top=top or 20,
                    progress=progress,
                    **asked,
                )
            rows = list(map(asdict, alike))
        files = write_pictures(gallery, [row["id"] for row in rows], pictures, who or "")
        rows = [row | {"time": when(row["time"]), "picture": files.get(row["id"])} for row in rows]
        title = f"{len(rows)} sighting(s)" + (f". No match: {reason}" if reason else "")
        if report:
            shown = ((row, gallery.picture(row["id"])) for row in rows)
            reid.write_private(report, render("sightings.html", title=title, seen=shown).encode())
    _show(run, rows, title, [*keys, *_PLACE])
    if not run.as_json:
        run.result(None, "".join(f"  no {cue}: {why}\n" for cue, why in abstained.items()))


def _row(
    identity: str | None,
    is_match: bool,
    evidence: float | None,
    sighting: "reid.Sighting",
    reason: str | None,
    abstained: dict[str, str],
) -> _Row:
    who = {"identity": identity, "match": is_match, "evidence": evidence}
    return who | asdict(sighting) | {"reason": reason, "abstained": abstained}


def _show(run: GalleryRun, rows: Sequence[_Row], title: str, keys: Sequence[str]) -> None:
    if not run.as_json:
        run.result(None, title, [keys, *([_cell(key, row[key]) for key in keys] for row in rows)])
    elif not rows:
        run.notice(title)
    for row in rows if run.as_json else ():
        run.result(row)


def _cell(key: str, value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    digits = 2 if key in ("fit", "height") else 1
    return "-" if value is None else f"{value:.{digits}f}" if isinstance(value, float) else value


COMMANDS = {"search": search}
