"""The routes on what `watch` has stored: visits, routes, the summary, and descriptions."""

import itertools
import zoneinfo
from datetime import tzinfo
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, Field

from .. import COLOURS, Summary
from ..contracts.errors import ConfigError
from ..io.pages import render
from .context import Call, Limit, Moment, Text

router = APIRouter(prefix="/api", tags=["visits"])


class Visited(BaseModel):
    id: int = Field(description="Of its sighting.")
    person: str
    camera: str | None
    start: Moment
    end: Moment


class Visits(BaseModel):
    visits: list[Visited]
    next: str | None = Field(description="The value of `after` for the next page, if there is one.")


class Stopped(BaseModel):
    camera: str | None
    start: Moment
    end: Moment
    sightings: list[int] = Field(description="The ids of its visits.")


class Alike(BaseModel):
    id: int = Field(description="Of the sighting.")
    identity: str
    source: str
    camera: str | None
    time: Moment
    seconds: float | None
    fit: float = Field(description="From 0 to 1.")
    upper: str | None
    lower: str | None
    height: float | None = Field(description="In metres.")


def _zone(
    zone: Annotated[
        Text | None, Query(description="Such as Europe/Paris. Default: the service's.")
    ] = None,
) -> tzinfo | None:
    try:
        return zoneinfo.ZoneInfo(zone) if zone else None
    except (LookupError, ValueError, OSError):
        raise ConfigError(f"'{zone}' is no time zone like Europe/Paris") from None


Zone = Annotated[tzinfo | None, Depends(_zone)]
Colour = Annotated[Text | None, Query(description=", ".join(COLOURS))]


@router.get("/visits")
def list_visits(
    call: Call,
    person: Text | None = None,
    camera: Text | None = None,
    since: Text | None = None,
    until: Text | None = None,
    after: Text | None = None,
    limit: Limit = 100,
) -> Visits:
    """The oldest first. `since` and `until` are ISO 8601, Unix seconds, or an age such as 2h."""
    found = call.gallery.visits(
        person, camera, since=since, until=until, after=after, limit=limit + 1
    )
    call.audit("visits", [] if person is None else [person])
    return Visits(
        visits=[Visited(**vars(each)) for each in found[:limit]],
        next=found[limit - 1].cursor if len(found) > limit else None,
    )


@router.get("/visits.csv", response_class=StreamingResponse)
def visits_as_csv(
    call: Call,
    zone: Zone,
    person: Text | None = None,
    camera: Text | None = None,
    since: Text | None = None,
    until: Text | None = None,
) -> StreamingResponse:
    """All of them, as `reid visits --csv` writes them."""
    pieces = call.gallery.visits_as_csv(person, camera, since=since, until=until, zone=zone)
    # A wrong filter must be an error before the answer has begun.
    first = next(pieces)
    call.audit("visits", [] if person is None else [person], "as CSV")
    return StreamingResponse(itertools.chain([first], pieces), media_type="text/csv")


@router.get("/routes/{name:path}")
def show_route(
    call: Call, name: str, since: Text | None = None, until: Text | None = None
) -> list[Stopped]:
    """The cameras that a person passed, in order."""
    stops = call.gallery.route(name, since=since, until=until)
    call.audit("route", [name])
    return [Stopped(**vars(each)) for each in stops]


@router.get("/summary")
def summary(
    call: Call, zone: Zone, since: Text | None = None, until: Text | None = None
) -> Summary:
    """Distinct people by hour and camera, lengths of stay, and flows between cameras."""
    return call.gallery.summary(since=since, until=until, zone=zone)


@router.get("/summary/plots", response_class=HTMLResponse)
def summary_plots(found: Annotated[Summary, Depends(summary)]) -> str:
    """The same as tables and plots: a piece of HTML with no script and no style."""
    return render("plots.html", summary=found)


@router.get("/search")
def search_by_description(
    call: Call,
    upper: Colour = None,
    lower: Colour = None,
    height: Annotated[Text | None, Query(description="Such as 170-185, or 1.70-1.85.")] = None,
    camera: Text | None = None,
    since: Text | None = None,
    until: Text | None = None,
    top: Limit = 20,
) -> list[Alike]:
    """The sightings that fit a description, the best first."""
    found = call.gallery.search_by_description(
        upper=upper, lower=lower, height=height, camera=camera, since=since, until=until, top=top
    )
    call.audit("search", sorted({each.identity for each in found}), "by description")
    return [Alike(**vars(each)) for each in found]
