"""Assembles the service, and keeps its gallery tidy while it runs."""

import logging
import mimetypes
import tempfile
import threading
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import prometheus_client
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from .. import SeveralPeopleError
from ..api import Gallery
from ..contracts.errors import GalleryError, NotFoundError, ReidError, StoreError, explain
from . import events, matching, people, reviews, visits
from .access import AccessControl, unavailable
from .context import Service
from .limits import Limits

log = logging.getLogger(__name__)
_STATIC = Path(__file__).with_name("static")
_TIDY_SECONDS = 60.0


def create_app(gallery: Gallery, limits: Limits | None = None) -> FastAPI:
    """An ASGI application. The gallery stays the caller's to close."""
    service = Service(gallery, limits or Limits())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        keeper = threading.Thread(target=_keep, args=(service,), daemon=True)
        # Uploads lie there, and another process may have another temporary folder.
        with gallery.writing_in(tempfile.gettempdir()):
            keeper.start()
            yield
            service.stopping.set()
            keeper.join(10)

    # The usual documentation pages load their scripts from elsewhere.
    app = FastAPI(
        title="reid-plugins",
        version=version("reid-plugins"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # FastAPI would hand addresses, which hold names, to any OpenTelemetry exporter it finds.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.add_middleware(
        AccessControl, tokens=gallery.tokens, limits=service.limits, metrics=service.metrics
    )
    for kind in (ReidError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    # The gate checks the token; this only tells OpenAPI of it.
    bearer = [Depends(HTTPBearer(auto_error=False))]
    for router in (matching.router, people.router, reviews.router, visits.router, events.router):
        app.include_router(router, dependencies=bearer)
    # Windows' registry may call them plain text, and a browser then refuses the page's modules.
    for suffix, text in {".js": "javascript", ".css": "css", ".html": "html"}.items():
        mimetypes.add_type(f"text/{text}", suffix)
    app.mount("/static", StaticFiles(directory=_STATIC), "static")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/health")
    async def health() -> Response:
        """503 while the gallery cannot be reached."""
        if service.is_healthy:
            return JSONResponse({"status": "ok"})
        return JSONResponse({"status": "unavailable"}, 503)

    @app.get("/metrics", dependencies=bearer, response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        text = prometheus_client.generate_latest(service.metrics.registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    return app


async def _refuse(_: Request, error: Any) -> Response:
    if isinstance(error, StoreError | OSError):
        log.warning("%s", explain(error))
        refusal = unavailable()
        return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
    if isinstance(error, RequestValidationError):
        problems = (
            (".".join(map(str, e["loc"][1:])) or "body", e["msg"]) for e in error.errors()[:5]
        )
        status, detail = 422, "; ".join(f"{where}: {what}" for where, what in problems)
    else:
        conflict = 404 if isinstance(error, NotFoundError) else 409
        status, detail = conflict if isinstance(error, GalleryError) else 422, error.cause
    body: dict[str, object] = {"detail": detail.encode(errors="replace").decode()}
    if isinstance(error, SeveralPeopleError):
        body["scenes"] = [
            {
                "picture": each.jpeg and b64encode(each.jpeg).decode(),
                "boxes": each.boxes,
                "time": each.time,
            }
            for each in error.scenes
        ]
    return JSONResponse(body, status)


def _keep(service: Service) -> None:
    gallery, due = service.gallery, 0.0
    retention = gallery.pipeline.config.retention
    interval = min(_TIDY_SECONDS, retention.total_seconds() / 10) if retention else _TIDY_SECONDS
    while True:
        try:
            gallery.refresh()
            if time.monotonic() >= due:
                due = time.monotonic() + interval
                if erased := gallery.tidy():
                    gallery.journal.record("retention", "prune", (), f"{erased} erased")
            service.is_healthy = True
        except Exception as error:
            if service.is_healthy:
                log.warning("%s", explain(error))
            service.is_healthy = False
        if service.stopping.wait(1):
            return
