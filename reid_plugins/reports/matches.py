"""Probes with their candidates, and each cue's evidence as bars."""

import functools
from collections.abc import Iterable

from ..contracts.arrays import Image
from ..contracts.observation import Observation
from ..gallery.api import Gallery
from ..scoring.result import Match
from .page import render


def match_page(
    gallery: Gallery, seen: Iterable[tuple[Observation, Match]], title: str = "Identification"
) -> str:
    @functools.cache
    def portrait(name: str) -> Image | None:
        return gallery.picture(name)

    def pictures(observation: Observation) -> dict[str, Image]:
        drawn = {"seen": observation.picture()}
        drawn |= {cue.name: cue.draw(observation) for cue in gallery.pipeline.cues}
        return {name: picture for name, picture in drawn.items() if picture is not None}

    probes = ((match, pictures(observation)) for observation, match in seen)
    return render("matches.html", title=title, probes=probes, portrait=portrait)
