"""Where and when someone was seen, with pictures."""

from collections.abc import Iterable, Mapping

from ..contracts.arrays import Image
from .page import render


def sightings_page(title: str, seen: Iterable[tuple[Mapping[str, object], Image | None]]) -> str:
    return render("sightings.html", title=title, seen=seen)
