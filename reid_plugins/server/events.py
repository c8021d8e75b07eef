"""The routes for live events, the audit log, and how the service is set up."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from .. import COLOURS
from ..api import Role
from ..contracts.errors import StoreError
from .context import Call, Limit, Moment, Text
from .limits import Limits

router = APIRouter(prefix="/api", tags=["following"])
_POLL_SECONDS, _POLLS_A_CHECK = 0.25, 20
_LAST = 2**63 - 1


class Entry(BaseModel):
    id: int
    time: Moment
    actor: str
    action: str
    person: int | None
    name: str | None
    outcome: str


class About(BaseModel):
    token: str
    role: Role
    cues: dict[str, str]
    limits: Limits
    erased: int = Field(description="Changes with any erasure or change of names.")
    forgotten: int = Field(description="Changes when someone is forgotten: drop what you hold.")
    waiting: int = Field(description="How many sightings wait for a verdict.")
    colours: tuple[str, ...] = Field(COLOURS, description="Those that a description may name.")


@router.get("/about")
def about(call: Call) -> About:
    """This token, each cue's fingerprint, the limits, and whether anyone has been erased."""
    cues = {cue.name: cue.fingerprint for cue in call.gallery.pipeline.cues}
    erased, forgotten = call.gallery.last_erasures()
    return About(
        token=call.holder.name,
        role=call.holder.role,
        cues=cues,
        limits=call.service.limits,
        erased=erased,
        forgotten=forgotten,
        waiting=call.gallery.reviews.count(),
    )


@router.get("/audit")
def audit(
    call: Call,
    name: Text | None = None,
    before: Annotated[int | None, Query(ge=1, le=_LAST)] = None,
    limit: Limit = 100,
) -> list[Entry]:
    """Who asked for what, the newest first. Takes an admin token."""
    call.need_admin()
    return [Entry(**vars(each)) for each in call.gallery.journal.entries(name, before, limit)]


@router.get(
    "/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
def events(
    call: Call,
    after: Annotated[
        int | None, Query(ge=0, le=_LAST, description="0 replays the last hour.")
    ] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=_LAST)] = None,
) -> StreamingResponse:
    """Server-sent events of this service, and of every `reid watch` on the same gallery."""
    start = last_event_id or (call.gallery.journal.last_event() if after is None else after)
    call.audit("follow")
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(_stream(call, start), media_type="text/event-stream", headers=headers)


async def _stream(call: Call, last: int) -> AsyncIterator[str]:
    """It ends if the token is revoked or the gallery fails."""
    try:
        while call.holder in (await run_in_threadpool(call.gallery.tokens.holders)).values():
            yield ": alive\n\n"
            for _ in range(_POLLS_A_CHECK):
                if call.service.stopping.is_set():
                    return
                new = await run_in_threadpool(call.gallery.journal.events, last)
                for last, event in new.items():
                    yield f"id: {last}\ndata: {json.dumps(event)}\n\n"
                await asyncio.sleep(0 if new else _POLL_SECONDS)
    except StoreError:
        return
