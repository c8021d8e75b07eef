"""The command `reid visits`: who passed which camera, and when."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import reid_plugins as reid

from ..io.times import bound_of, when
from .run import GalleryRun

_ROWS_ON_SCREEN, _PAGE, _ALL = 100, 10_000, sys.maxsize
_COLUMNS = "person", "camera", "start", "end", "seconds"


def visits(
    run: GalleryRun,
    person: Annotated[str | None, typer.Option(help="A name, or an anonymous id.")] = None,
    camera: Annotated[str | None, typer.Option(help="The camera's name.")] = None,
    since: Annotated[
        str | None, typer.Option(help="A time; 09:00 is today's, and 2h is two hours ago.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Likewise.")] = None,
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
    # Once only, or "2h" would move on from page to page.
    begin, end = (None if each is None else bound_of(each) for each in (since, until))

    def rows(gallery: reid.GalleryAdmin, most: int) -> Iterator[dict[str, Any]]:
        cursor, filters = after, {"since": begin, "until": end}
        while page := gallery.visits(
            person, camera, **filters, after=cursor, limit=min(most, _PAGE)
        ):
            yield from map(_row, page)
            cursor, most = page[-1].cursor, most - len(page)

    with run.admin() as gallery:
        if csv:
            with gallery.writing_in(csv.absolute().parent):
                run.notice(f"Wrote {_write(csv, rows(gallery, limit or _ALL))} visit(s) to {csv}.")
        if run.as_json:
            run.result(list(rows(gallery, limit or _ALL)))
        elif not csv:
            most = limit or _ROWS_ON_SCREEN
            found = list(rows(gallery, most + 1))
            table = [_COLUMNS, *([row[key] for key in _COLUMNS] for row in found[:most])]
            run.result(None, "" if found else "No visits.", table)
            if len(found) > most:
                run.notice(f"There are more: add --after {found[most - 1]['cursor']}")


def _row(visit: "reid.Visit") -> dict[str, Any]:
    times = {"start": when(visit.start), "end": when(visit.end)}
    return (
        vars(visit) | times | {"seconds": round(visit.end - visit.start, 1), "cursor": visit.cursor}
    )


def _write(path: Path, rows: Iterator[dict[str, Any]]) -> int:
    from ..io.tables import as_text, csv_writer

    count = 0
    with reid.replacing(path) as partial, csv_writer(partial) as writer:
        writer.writerow(_COLUMNS)
        for row in rows:
            count += 1
            names = (as_text(row[key] or "") for key in _COLUMNS[:2])
            writer.writerow([*names, *(row[key] for key in _COLUMNS[2:])])
    return count


COMMANDS = {"visits": visits}
