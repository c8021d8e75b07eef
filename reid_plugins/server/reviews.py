"""The routes that list undecided sightings, and take reviewers' verdicts."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field, model_validator

from .. import Candidate
from ..contracts.options import Options
from .context import LAST_ID, Call, Limit, Moment, SightingId, Text

router = APIRouter(prefix="/api", tags=["reviews"])


class Waiting(BaseModel):
    sighting: int
    identity: str
    source: str
    camera: str | None
    time: Moment
    candidates: list[Candidate]
    rejected: list[Candidate]
    probabilities: dict[str, float]


class Verdict(Options):
    identity: Text | None = Field(None, description="Without it, all the candidates are meant.")
    verdict: Literal["confirm", "reject", "undo"] = Field(description="undo: of a rejection.")

    @model_validator(mode="after")
    def _confirms_someone(self) -> Self:
        if self.verdict == "confirm" and self.identity is None:
            raise ValueError("confirm takes an identity")
        return self


@router.get("/reviews")
def list_reviews(
    call: Call,
    response: Response,
    limit: Limit = 100,
    before: Annotated[int | None, Query(ge=1, le=LAST_ID, description="A sighting.")] = None,
    rejected: Annotated[bool, Query(description="Those with no candidate left.")] = False,
) -> list[Waiting]:
    """Undecided matches, the newest first. The header `X-Total-Count` counts all pages."""
    reviews = call.gallery.reviews
    response.headers["X-Total-Count"] = str(reviews.count(rejected=rejected))
    page = reviews.pending(limit, before=before, rejected=rejected)
    return [Waiting(**vars(each)) for each in page]


@router.get("/reviews/{sighting}")
def show_review(call: Call, sighting: SightingId) -> Waiting:
    """404 once the sighting has a name, or is erased."""
    return Waiting(**vars(call.gallery.reviews.get(sighting)))


@router.post("/reviews/{sighting}", status_code=204)
def judge(call: Call, sighting: SightingId, said: Verdict) -> None:
    """Confirming adds the sighting to that person. `reid calibrate` learns from both verdicts."""
    getattr(call.gallery.reviews, said.verdict)(sighting, said.identity)
    call.audit(said.verdict, [] if said.identity is None else [said.identity])
