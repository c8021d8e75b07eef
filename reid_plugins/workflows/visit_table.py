"""Visits as CSV, in which names stay text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from ..host.parallel import batched
from ..io.tables import as_text
from ..io.times import when
from ..storage.visit_pages import Visit

_HEAD, _ROWS_A_PIECE = "person,camera,start,end,seconds\r\n", 5000


def visit_table(visits: Iterable[Visit], zone: tzinfo | None) -> Iterator[str]:
    """The first piece holds the head, and comes only once the first visits have been read."""
    head = _HEAD
    for batch in batched(visits, _ROWS_A_PIECE):
        writer = csv.writer(piece := io.StringIO())
        for each in batch:
            times = when(each.start, zone=zone), when(each.end, zone=zone)
            names = as_text(each.person), as_text(each.camera or "")
            writer.writerow((*names, *times, round(each.end - each.start, 1)))
        yield head + piece.getvalue()
        head = ""
    yield head
