"""Ranks the stored sightings by how well their attributes fit a description."""

import math
from dataclasses import dataclass

import sqlalchemy as sa

from ..contracts.attributes import COLOURS, PARTS
from .records import attributes_in
from .reviews import held_probes
from .schema import among, attributes, observations, people

# How well a wrong colour fits, so that one bad part leaves an order; and how well an unseen one.
_WRONG, _UNSEEN = 0.02, 0.1
# A height this far outside the range fits half as well, in metres: a measurement's usual error.
_HEIGHT_ERROR = 0.04


@dataclass(frozen=True)
class Resemblance:
    """A sighting that was found by description."""

    id: int
    """Its number in the gallery, which `picture` takes."""
    identity: str
    """Its person's name, or their anonymous id."""
    source: str
    """Its file or address."""
    camera: str | None
    """The camera that saw it."""
    time: float
    """When, in seconds since 1970."""
    seconds: float | None
    """How long `watch` followed the person."""
    fit: float
    """How well it fits, from 0 to 1: the geometric mean over what was described."""
    upper: str | None
    """The main colour of the top, if that was in view."""
    lower: str | None
    """The main colour of the bottom."""
    height: float | None
    """In metres, if it was measured."""


def best_fitting(
    connection: sa.Connection,
    colours: dict[str, str],
    height: tuple[float, float] | None,
    where: list[sa.ColumnElement[bool]],
    top: int,
) -> list[Resemblance]:
    """The best first. Left out are only those of which nothing that was described is known."""
    known = [attributes.c[f"{part}_{colour}"] for part, colour in colours.items()]
    fits = [_WRONG + sa.cast(share, sa.Double) * ((1 - _WRONG) / 100) for share in known]
    if height:
        known.append(own := attributes.c.height)
        off = sa.case(
            (own < height[0], height[0] - own), (own <= height[1], 0), else_=own - height[1]
        )
        fits.append(1 / (1 + off * off / _HEIGHT_ERROR**2))
    first, *others = (sa.func.coalesce(each, _UNSEEN) for each in fits)
    id_, fit = attributes.c.observation_id, math.prod(others, start=first).label("fit")
    ranked = sa.select(id_, fit).where(sa.or_(*(each.is_not(None) for each in known)))
    ranked = ranked.where(id_.not_in(held_probes.with_only_columns(observations.c.id)))
    ranked = ranked.join(observations).where(*where) if where else ranked
    best: dict[int, float] = dict(
        connection.execute(ranked.order_by(fit.desc(), id_.desc()).limit(top)).all()
    )
    seen = sa.select(observations.c.id, people.c.name, *observations.c["source", "camera", "time"])
    seen = seen.add_columns(observations.c.seconds, attributes).select_from(observations)
    found = {}
    for row in connection.execute(seen.join(people).join(attributes).where(among(id_, best))):
        own_colours = attributes_in(row).colours
        upper, lower = [
            max(zip(own_colours[part], COLOURS, strict=True))[1] if part in own_colours else None
            for part in PARTS
        ]
        mean = round(best[row.id] ** (1 / len(fits)), 3)
        found[row.id] = Resemblance(
            row.id,
            row.name,
            row.source,
            row.camera,
            row.time,
            row.seconds,
            mean,
            upper,
            lower,
            row.height,
        )
    return [found[each] for each in best]


def without_attributes(connection: sa.Connection) -> list[int]:
    """The observations that an earlier release stored."""
    tables = observations, attributes
    # Counting is several times quicker than looking each one up.
    if len({connection.scalar(sa.select(sa.func.count()).select_from(t)) for t in tables}) == 1:
        return []
    has_them = sa.exists().where(attributes.c.observation_id == observations.c.id)
    return list(connection.scalars(sa.select(observations.c.id).where(~has_them)))
