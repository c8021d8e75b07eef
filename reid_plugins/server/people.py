"""The routes that list and manage people."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from ..contracts.arrays import Image
from ..contracts.options import Options
from ..io.images import thumbnail
from ..io.names import clean_name
from .context import LAST_ID, Call, Limit, Moment, SightingId, Text

router = APIRouter(prefix="/api", tags=["people"])
_PICTURE = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": {}}}}}


class Listed(BaseModel):
    name: str
    observations: int
    templates: dict[str, int]
    last_seen: Moment
    expires: Moment | None


class Page(BaseModel):
    people: list[Listed]
    next: str | None = Field(description="The value of `after` for the next page, if there is one.")


class Seen(BaseModel):
    id: int
    source: str
    camera: str | None
    time: Moment
    quality: dict[str, float]
    seconds: float | None


class Shown(BaseModel):
    name: str
    observations: list[Seen]
    merged: list[str] = Field(description="The names merged into them, the latest first.")


class Name(Options):
    name: Text


class Merge(Options):
    name: Text
    into: Text


class Split(Options):
    name: Text
    sightings: list[Annotated[int, Field(ge=1, le=LAST_ID)]] = Field(max_length=100_000)
    new_name: Text


@router.get("/people")
def list_people(
    call: Call,
    containing: Text = "",
    named: bool | None = None,
    after: Text = "",
    limit: Limit = 1000,
) -> Page:
    """By name, a page at a time. `containing` ignores case and accents."""
    people = call.gallery.people(containing=containing, named=named, after=after, limit=limit + 1)
    listed = [Listed(**vars(each)) for each in people[:limit]]
    return Page(people=listed, next=listed[-1].name if len(people) > limit else None)


@router.get("/people/{name:path}")
def show_person(call: Call, name: str) -> Shown:
    """Their sightings, oldest first."""
    seen = [Seen(**vars(each)) for each in call.gallery.sightings(name)]
    call.audit("show", [name])
    return Shown(name=clean_name(name), observations=seen, merged=call.gallery.merged(name))


@router.patch("/people/{name:path}", status_code=204)
def rename_person(call: Call, name: str, new: Name) -> None:
    """An anonymous person who is given a name no longer expires."""
    call.gallery.rename(name, new.name)
    call.audit("rename", [new.name])


@router.delete("/people/{name:path}", status_code=204)
def forget_person(call: Call, name: str, response: Response) -> None:
    """It answers once the bytes are gone. The header `X-Erased` says how much went."""
    response.headers["X-Erased"] = str(call.gallery.forget(name, actor=call.holder.name))


@router.post("/merge", status_code=204)
def merge_people(call: Call, merge: Merge) -> None:
    """Give all of one person's observations to another. A name outlasts an anonymous id."""
    call.audit("merge", [call.gallery.merge(merge.name, merge.into)])


@router.post("/unmerge")
def unmerge_person(call: Call, whole: Name) -> Name:
    """Undo the latest merge into this person. The answer is the name that is back."""
    back = call.gallery.unmerge(whole.name)
    call.audit("unmerge", [whole.name, back])
    return Name(name=back)


@router.post("/split", status_code=204)
def split_person(call: Call, split: Split) -> None:
    """Make a new person of some of a person's sightings."""
    call.gallery.split(split.name, split.sightings, split.new_name)
    call.audit("split", [split.name, split.new_name])


@router.get("/portraits/{name:path}", **_PICTURE)  # type: ignore[arg-type]
def portrait(call: Call, name: str) -> Response:
    """A person's latest picture; 204 if none was kept."""
    return _jpeg(call.gallery.picture(name))


@router.get("/sightings/{sighting}/picture", **_PICTURE)  # type: ignore[arg-type]
def sighting_picture(call: Call, sighting: SightingId) -> Response:
    """204 if there is none."""
    return _jpeg(call.gallery.picture(sighting))


def _jpeg(pixels: Image | None) -> Response:
    return (
        Response(status_code=204)
        if pixels is None
        else Response(thumbnail(pixels), media_type="image/jpeg")
    )
