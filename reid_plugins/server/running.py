"""Runs the service until it is told to stop."""

import logging
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from ..contracts.errors import ReidError, explain

_MOST_CONNECTIONS, _GRACE_SECONDS = 900, 20


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ReidError(f"cannot listen on {host}:{port}: {explain(error)}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # Event streams would otherwise hold it up.
            app.state.service.stopping.set()
            self.force_exit, self.should_exit = self.should_exit, True

    # Addresses hold names, which a log would keep after `forget`.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level=logging.ERROR,
        server_header=False,
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    # Requests are what runs side by side. BLAS's own threads would spin while they wait for a core.
    with threadpool_limits(1, "blas"):
        Server(config).run([listener])
