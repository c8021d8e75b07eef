"""The route that lists visits."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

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
