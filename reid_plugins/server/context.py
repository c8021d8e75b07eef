"""What every route is handed: the gallery, the limits, and who is calling."""

import asyncio
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Query, Request
from pydantic import BeforeValidator, Field

from ..api import Gallery, Holder
from ..host.parallel import cores
from ..io.names import clean_name
from .limits import Limits
from .metrics import Metrics

LAST_ID = 2**31 - 1
SightingId = Annotated[int, Path(ge=1, le=LAST_ID)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=200)]
Moment = Annotated[
    datetime,
    BeforeValidator(
        lambda seconds: (
            datetime.fromtimestamp(seconds, UTC).astimezone()
            if isinstance(seconds, float)
            else seconds
        )
    ),
]


@dataclass
class Service:
    gallery: Gallery
    limits: Limits
    metrics: Metrics = field(default_factory=Metrics)
    stopping: threading.Event = field(default_factory=threading.Event)
    is_healthy: bool = True
    # One more than the cores, since each also waits for the disk.
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(cores() + 1))


@dataclass
class _Call:
    service: Service
    gallery: Gallery
    holder: Holder

    def audit(
        self,
        action: str,
        about: Sequence[str] = (),
        outcome: str = "",
        happened: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        names = [clean_name(name) for name in about]
        self.gallery.journal.record(self.holder.name, action, names, outcome, happened)

    def need_admin(self) -> None:
        if self.holder.role != "admin":
            raise HTTPException(403, "this takes an admin token")


async def _call(request: Request) -> _Call:
    service = request.app.state.service
    return _Call(service, service.gallery, request.state.holder)


async def take_turn(request: Request) -> AsyncIterator[None]:
    async with request.app.state.service.turns:
        yield


Call = Annotated[_Call, Depends(_call)]
