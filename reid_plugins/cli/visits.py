"""The commands on what `watch` has stored: `reid visits`, `route` and `summary`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import reid_plugins as reid

from ..io.times import how_long, span_of, when
from .gallery import write_pictures
from .run import GalleryRun

_ROWS_ON_SCREEN = 100
_COLUMNS = "person", "camera", "start", "end", "seconds"
_IN_A_LINE = 5
Since = Annotated[
    str | None, typer.Option(help="A time; 09:00 is today's, and 2h is two hours ago.")
]
Until = Annotated[str | None, typer.Option(help="Likewise.")]


def visits(
    run: GalleryRun,
    person: Annotated[str | None, typer.Option(help="A name, or an anonymous id.")] = None,
    camera: Annotated[str | None, typer.Option(help="The camera's name.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Default: 100 in a table; all as JSON or CSV.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(help="Go on after the visit with this cursor.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write them to this file.")] = None,
) -> None:
    """List the stored visits, the oldest first, in your time zone."""
    reid.check_outputs([(csv, "CSV")], [run.config_file])
    filters: dict[str, Any] = {"since": since, "until": until, "after": after}
    with run.admin() as gallery:
        if csv:
            with (
                gallery.writing_in(csv.absolute().parent),
                reid.replacing(csv) as partial,
                partial.open("w", encoding="utf-8", newline="") as file,
            ):
                pieces = gallery.visits_as_csv(person, camera, **filters, limit=limit)
                lines = sum(piece.count("\n") for piece in pieces if file.write(piece))
            run.notice(f"Wrote {lines - 1} visit(s) to {csv}.")
        if run.as_json:
            run.result(list(map(_row, gallery.visits(person, camera, **filters, limit=limit))))
        elif not csv:
            most = limit or _ROWS_ON_SCREEN
            found = list(map(_row, gallery.visits(person, camera, **filters, limit=most + 1)))
            table = [_COLUMNS, *([row[key] for key in _COLUMNS] for row in found[:most])]
            run.result(None, "" if found else "No visits.", table)
            if len(found) > most:
                run.notice(f"There are more: add --after {found[most - 1]['cursor']}")


def _row(visit: "reid.Visit") -> dict[str, Any]:
    return vars(visit) | _times(visit) | {"cursor": visit.cursor}


def _times(stay: "reid.Visit | reid.Stop") -> dict[str, Any]:
    seconds = round(stay.end - stay.start, 1)
    return {"start": when(stay.start), "end": when(stay.end), "seconds": seconds}


def route(
    run: GalleryRun,
    person: Annotated[str, typer.Argument(help="A name, or an anonymous id.")],
    since: Since = None,
    until: Until = None,
    pictures: Annotated[Path | None, typer.Option(help="Write each stop's picture here.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with them.")] = None,
) -> None:
    """List the cameras that a person passed, in order, with their time at each."""
    from ..io.pages import render

    reid.check_outputs([(report, "HTML")], [run.config_file])
    with run.admin() as gallery:
        stops = gallery.route(person, since=since, until=until)
        files = write_pictures(gallery, [stop.sightings[0] for stop in stops], pictures)
        if report:
            page = render(
                "routes.html", title="Route", routes={person: stops}, picture=gallery.picture
            )
            reid.write_private(report, page.encode())
    rows: list[dict[str, Any]] = [
        vars(s) | _times(s) | {"picture": files.get(s.sightings[0])} for s in stops
    ]
    table = [
        (row["camera"], row["start"], row["end"], how_long(row["seconds"]), row["picture"] or "-")
        for row in rows
    ]
    head = "camera", "start", "end", "stay", "picture"
    run.result(rows, "" if rows else "No visits.", [head, *table])


def summary(
    run: GalleryRun,
    since: Since = None,
    until: Until = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with plots.")] = None,
) -> None:
    """Count distinct people by hour and camera, with lengths of stay and flows between cameras."""
    from pydantic import TypeAdapter

    reid.check_outputs([(report, "HTML")], [run.config_file])
    begin, end = span_of(since, until)
    with run.admin() as gallery:
        found = gallery.summary(since=begin, until=end)
        if report:
            reid.write_private(report, gallery.summary_page(since=begin, until=end).encode())
    cameras = [each.camera for each in found.cameras]
    hours = [
        [
            hour.start.isoformat(timespec="minutes"),
            hour.people,
            *(hour.cameras.get(c, 0) for c in cameras),
        ]
        for hour in found.hours
    ]
    data = TypeAdapter(reid.Summary).dump_python(found, mode="json")
    run.result(data, summary_lines(found), [["hour", "people", *cameras], *hours])


def summary_lines(found: "reid.Summary") -> str:
    """The headlines of a summary."""

    def listed(title: str, items: list[str]) -> list[str]:
        more = f", and {len(items) - _IN_A_LINE} more" if len(items) > _IN_A_LINE else ""
        return [f"{title}: {', '.join(items[:_IN_A_LINE])}{more}."] if items else []

    if found.median_stay is None:
        return "No visits."
    busiest = sorted(found.cameras, key=lambda each: -each.people)
    lines = [
        f"{found.people} {'person' if found.people == 1 else 'people'}, {found.named} with a name, "
        f"in {found.visits} visit(s). The median stay is {how_long(found.median_stay)}.",
        *listed("People by camera", [f"{each.camera} {each.people}" for each in busiest]),
        *listed("Moves", [f"{f.origin} to {f.destination} {f.moves}" for f in found.flows]),
    ]
    return "\n".join(lines)


COMMANDS = {"visits": visits, "route": route, "summary": summary}
