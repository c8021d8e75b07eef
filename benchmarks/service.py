"""`reid serve` under load, kills, a full disk and a database crash, on each store."""

import contextlib
import itertools
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

from common import MissingError, find, postgres, show
from reid_plugins import Gallery
from servers import Service

_SECONDS = float(os.environ.get("REID_SECONDS", 60))
_KILLS = int(os.environ.get("REID_KILLS", 100))
_QUIET = {"stderr": subprocess.DEVNULL, "env": os.environ | {"REID_MODELS": ""}}


def _stores(within: Path | None = None):
    with tempfile.TemporaryDirectory(dir=within) as folder:
        yield "SQLite", str(Path(folder, "g.db")), None
    with postgres(within=within) as server:
        yield "PostgreSQL", server.new_database(), server


def _photos() -> list[bytes]:
    return [f.read_bytes() for f in sorted(find("market1501").glob("bounding_box_train/*.jpg"))]


def _enroll(client: httpx.Client, name: str, photo: bytes) -> httpx.Response:
    return client.post("/api/enroll", data={"name": name}, files={"files": ("a.jpg", photo)})


def _whole(location: str) -> set[str]:
    """Those with one observation, its template and its picture."""
    with Gallery(location) as gallery:
        people = (each for each in gallery.people() if each.templates.get("clothing") == 1)
        return {each.name for each in people if gallery.picture(each.name) is not None}


def load() -> None:
    """16 clients on two services that share a gallery: 30% enroll, 60% identify, 10% forget"""
    photos = _photos()
    for label, location, _ in _stores():
        with (
            Service(location, **_QUIET) as one,
            Service(location, tokens=one.tokens, **_QUIET) as two,
        ):
            _load(label, location, (one, two), photos)


def _load(label: str, location: str, services: tuple[Service, ...], photos: list[bytes]) -> None:
    times, counts, numbers = defaultdict(list), Counter(), itertools.count()
    end = time.monotonic() + _SECONDS

    def work(seed: int) -> dict[str, bytes]:
        rng, own, clients = random.Random(seed), {}, [each.client("admin") for each in services]

        def timed(action: str, response: httpx.Response) -> httpx.Response:
            times[action].append(1000 * response.elapsed.total_seconds())
            counts["errors"] += not response.is_success
            return response

        def listed(client: httpx.Client, photo: bytes) -> list[str]:
            answer = timed(
                "identify", client.post("/api/identify", files={"files": ("a.jpg", photo)})
            )
            return [each["identity"] for each in answer.json().get("candidates", ())]

        while time.monotonic() < end:
            (here, there), roll = rng.sample(clients, 2), rng.random()
            if roll < 1 / 3 or not own:
                name = str(number := next(numbers))
                own[name] = photos[number * 7 % len(photos)]
                timed("enroll", _enroll(here, name, own[name]))
            elif roll < 8 / 9:
                name = rng.choice(list(own))
                counts["enrolled_not_found"] += name not in listed(here, own[name])
            else:
                photo = own.pop(name := rng.choice(list(own)))
                timed("forget", here.delete(f"/api/people/{name}"))
                counts["forgotten_found"] += name in listed(there, photo)
        return own

    with ThreadPoolExecutor(16) as pool:
        expected = {name for own in pool.map(work, range(16)) for name in own}
    rate = sum(map(len, times.values())) / _SECONDS
    show(
        label, a_second=rate, people=len(expected), wrong=len(_whole(location) ^ expected), **counts
    )
    for action, own in sorted(times.items()):
        percentiles = zip(("p50", "p95", "p99"), np.percentile(own, (50, 95, 99)), strict=True)
        show(f"  {action}, ms", count=len(own), **dict(percentiles))


class _Writers:
    """Clients that enroll until told to stop, and note what was acknowledged."""

    def __init__(self) -> None:
        self._photos, self._numbers = _photos(), itertools.count()
        self.acknowledged, self.statuses = set(), Counter()

    @contextlib.contextmanager
    def against(self, service: Service):
        stop = threading.Event()

        def work() -> None:
            with service.client("admin") as client, contextlib.suppress(httpx.TransportError):
                while not stop.is_set():
                    name = str(number := next(self._numbers))
                    response = _enroll(client, name, self._photos[number % len(self._photos)])
                    self.statuses[response.status_code] += 1
                    self.acknowledged.update([name] if response.is_success else [])

        with ThreadPoolExecutor(4) as pool:
            running = [pool.submit(work) for _ in range(4)]
            try:
                yield
            finally:
                stop.set()
        for each in running:
            each.result()

    def wait_for(self, status: int, more: int = 5) -> None:
        wanted, deadline = self.statuses[status] + more, time.monotonic() + 300
        while self.statuses[status] < wanted:
            if time.monotonic() > deadline:
                raise TimeoutError(f"no {status} among {self.statuses}")
            time.sleep(0.005)

    def report(self, label: str, location: str) -> None:
        statuses = {f"status_{status}": count for status, count in sorted(self.statuses.items())}
        show(label, missing=len(self.acknowledged - _whole(location)), **statuses)


def kills() -> None:
    """SIGKILL of the service at a random moment while four clients enroll"""
    rng = random.Random(0)
    for label, location, _ in _stores():
        writers, tokens = _Writers(), None
        for _ in range(_KILLS):
            with Service(location, tokens=tokens, **_QUIET) as service, writers.against(service):
                tokens = service.tokens
                writers.wait_for(200, 1)
                time.sleep(rng.uniform(0, 0.2))
                service.process.kill()
        writers.report(f"{label}, {_KILLS} kills", location)


def restarts() -> None:
    """five crashes of PostgreSQL under one running service"""
    with postgres() as server:
        location, writers = server.new_database(), _Writers()
        with Service(location, **_QUIET) as service, writers.against(service):
            for _ in range(5):
                writers.wait_for(200, 20)
                server.crash()
                writers.wait_for(503)
                server.start()
            writers.wait_for(200, 20)
        writers.report("PostgreSQL", location)


def full_disk() -> None:
    """a small file system, in REID_SMALL_DISK, is filled and then freed under a running service"""
    folder = os.environ.get("REID_SMALL_DISK")
    if not folder or shutil.disk_usage(folder).total > 10**9:
        raise MissingError("REID_SMALL_DISK must name a file system of under 1 GB, such as a tmpfs")
    for label, location, _ in _stores(Path(folder)):
        writers = _Writers()
        with Service(location, **_QUIET) as service, writers.against(service):
            writers.wait_for(200, 20)
            with tempfile.TemporaryFile(dir=folder) as ballast:
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(folder).free - 10**6)
                writers.wait_for(503, 20)
            writers.wait_for(200, 20)
        writers.report(label, location)


PARTS = load, kills, restarts, full_disk
