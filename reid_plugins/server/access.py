"""Checks each request before its body is read: the token, the load, and the size."""

import asyncio
import time
from collections import Counter

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..api import Holder, Tokens, digest_of
from ..contracts.errors import StoreError
from .limits import Limits
from .metrics import Metrics

_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MATCHING = ("/enroll", "/identify", "/search")
# A read token may post these, and nothing else.
_QUESTIONS = (
    "/api/identify",
    "/api/everyone/identify",
    "/api/search",
    "/api/templates/identify",
    "/api/templates/search",
)
_KNOWN_SECONDS, _UNKNOWN_SECONDS = 1.0, 0.05


class AccessControl:
    def __init__(self, app: ASGIApp, tokens: Tokens, limits: Limits, metrics: Metrics) -> None:
        self._app, self._tokens, self._limits, self._metrics = app, tokens, limits, metrics
        self._holders: dict[str, Holder] = {}
        self._loaded, self._loading = -float("inf"), asyncio.Lock()
        self._under_way = Counter[bool]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = time.perf_counter()

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                self._metrics.answered(scope, message["status"], time.perf_counter() - began)
            await send(message)

        path = scope["path"]
        if scope["method"] in ("GET", "HEAD") and (
            path in ("/", "/health") or path.startswith("/static/")
        ):
            return await self._app(scope, receive, answer)
        try:
            return await self._guarded(scope, receive, answer)
        except HTTPException as error:
            refusal = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            return await refusal(scope, receive, answer)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, method, path = Headers(scope=scope), scope["method"], scope["path"]
        holder = scope.setdefault("state", {})["holder"] = await self._holder(headers)
        if holder.role != "admin" and method not in ("GET", "HEAD") and path not in _QUESTIONS:
            raise HTTPException(403, "this token may only read")
        is_matching = method == "POST" and path.endswith(_MATCHING)
        if self._under_way[is_matching] >= (
            self._limits.matching if is_matching else self._limits.requests
        ):
            raise HTTPException(429, "too many requests are waiting", {"Retry-After": "1"})
        takes_files = is_matching and not path.startswith("/api/templates/")
        is_upload = takes_files and headers.get("content-type", "").startswith("multipart/")
        limited = self._limited(
            receive, headers, self._limits.upload_bytes if is_upload else self._limits.json_bytes
        )
        self._under_way[is_matching] += 1
        try:
            with self._metrics.under_way.track_inprogress():
                await self._app(scope, limited, send)
        finally:
            self._under_way[is_matching] -= 1

    async def _holder(self, headers: Headers) -> Holder:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            digest, asked = digest_of(token.strip()), time.monotonic()
            async with self._loading:
                if asked - self._loaded > (
                    _KNOWN_SECONDS if digest in self._holders else _UNKNOWN_SECONDS
                ):
                    try:
                        self._holders = await run_in_threadpool(self._tokens.holders)
                    except StoreError:
                        raise unavailable() from None
                    self._loaded = time.monotonic()
            if digest in self._holders:
                return self._holders[digest]
        detail = "send a valid token as 'Authorization: Bearer …'; `reid tokens add` makes one"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _limited(self, receive: Receive, headers: Headers, limit: int) -> Receive:
        too_large = HTTPException(413, f"over the limit of {limit / 1e6:g} MB")
        if int(headers.get("content-length", 0)) > limit:
            raise too_large
        size, is_whole = 0, False

        async def limited() -> Message:
            nonlocal size, is_whole
            try:
                async with asyncio.timeout(None if is_whole else self._limits.idle_seconds):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the upload has stalled") from None
            size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
            if size > limit:
                raise too_large
            return message

        return limited


def unavailable() -> HTTPException:
    detail = "the gallery cannot be reached or written; the service's log says why"
    return HTTPException(503, detail, {"Retry-After": "5"})
