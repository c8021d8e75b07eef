"""Searches by description: checks what was asked, and gives older sightings their attributes."""

import contextlib
import logging
import re

import sqlalchemy as sa

from ..contracts.attributes import COLOURS
from ..contracts.errors import ConfigError, explain
from ..contracts.observation import Observation
from ..host.parallel import batched, map_ahead
from ..io.packing import unpack_observation
from ..perception.pipeline import Pipeline, Progress
from ..storage.database import Database
from ..storage.descriptions import without_attributes
from ..storage.kinds import current_kinds
from ..storage.loading import load
from ..storage.records import put_attributes
from ..storage.schema import among, kept, observations

log = logging.getLogger(__name__)
_BATCH = 32
# Nobody tells a height more closely than this, in metres.
_ABOUT = 0.03
Height = str | float | tuple[float, float]


def colour_of(word: str) -> str:
    if (colour := word.strip().lower().replace("gray", "grey")) not in COLOURS:
        raise ConfigError(f"the colour '{word}' is none of {', '.join(COLOURS)}")
    return colour


def range_of(height: Height) -> tuple[float, float]:
    """In metres, from one height or two, in metres or centimetres."""
    text = "-".join(map(str, height)) if isinstance(height, tuple | list) else str(height)
    with contextlib.suppress(ValueError):
        parts = re.split(r"-|–|\.\.|:|to", text.lower())
        ends = [float(part.strip(" cm").replace(",", ".")) for part in parts]
        ends = [end / 100 if end > 3 else end for end in ends]
        low, high = (ends[0] - _ABOUT, ends[0] + _ABOUT) if len(ends) == 1 else ends
        if 0.4 < low <= high < 3:
            return low, high
    raise ConfigError(f"the height '{text}' is no range like 170-185, in centimetres or metres")


def complete_attributes(database: Database, pipeline: Pipeline, progress: Progress | None) -> None:
    """From the kept observations and the templates. Each batch is committed, so it is done once."""
    with database.reading() as connection:
        if not (missing := without_attributes(connection)):
            return
        cues = [kind.cue for kind in current_kinds(connection, pipeline.cues)]
    log.warning("%s: naming the colours of %d older sightings, once", database.label, len(missing))

    def complete(ids: list[int]) -> int:
        with database.reading() as connection:
            entries = load(connection, cues, among(observations.c.id, ids))
            own = sa.select(kept).where(among(kept.c.observation_id, ids))
            copies: dict[int, bytes] = dict(connection.execute(own).all())
        made = {
            each.id: pipeline.attributes(_unpacked(pipeline, copies.get(each.id)), each.results)
            for each in entries
        }
        with database.writing(affects_matching=False) as connection:
            put_attributes(connection, made)
        return len(ids)

    done = 0
    for count in map_ahead(complete, batched(missing, _BATCH)):
        if progress:
            progress(done := done + count, len(missing))


def _unpacked(pipeline: Pipeline, copy: bytes | None) -> Observation:
    try:
        return pipeline.reader.cropper.recrop(unpack_observation(copy)) if copy else Observation()
    except Exception as error:
        log.warning("a kept picture is damaged: %s", explain(error))
        return Observation()
