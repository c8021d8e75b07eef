"""Runs reading and describing on Ray. Workers only compute; the caller alone writes, in order.

So the results are those of one process, and a task that is run again doubles nothing.
"""

import logging
import logging.handlers
import os
import queue
import secrets
import site
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import cachetools

from ..contracts.errors import ConfigError, ReidError, explain
from ..host.config import Config
from ..host.extras import import_extra
from ..host.parallel import batched
from ..io.scratch import SHORT_TEMP, scratch_folder
from ..perception.pipeline import Pipeline

In = TypeVar("In")
Out = TypeVar("Out")
Work = Callable[[Pipeline, In], Iterable[Out]]
log = logging.getLogger(__name__)
_RESULTS_A_MESSAGE, _RETRIES = 64, 5
_pipelines = cachetools.LRUCache[str, Pipeline](4)


class Cluster:
    """Ray workers for bulk work: so many processes here, or the cluster at `address`.

    Every node needs the same plugins and models, and the inputs under the same paths.
    """

    def __init__(self, workers: int | None = None, *, address: str | None = None) -> None:
        if bool(workers) == bool(address):
            raise ConfigError("give either a number of workers or a Ray address")
        self._home = None if address else os.path.expanduser("~")
        with ExitStack() as stack:
            self._ray = _join(address) if address else _start(workers or 1, stack)
            stack.callback(self._ray.shutdown)
            self._task = self._ray.remote(max_retries=_RETRIES)(_run)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers, or leave the cluster."""
        self._cleanup.close()

    def start(self, pipeline: Pipeline, work: Work[In, Out], item: In) -> Iterator[Out]:
        """Queue `work` on one item at once. Its results come as they are made."""
        made_by = {cue.name: cue.fingerprint for cue in pipeline.cues}
        return self._results(
            self._task.remote(work, item, pipeline.config, made_by, os.getcwd(), self._home)
        )

    def map(
        self, pipeline: Pipeline, work: Work[In, Out], items: Iterable[In]
    ) -> Iterator[Iterator[Out]]:
        """Run `work` on each item, in order, with enough started to keep all workers busy."""
        ahead = 4 * int(self._ray.cluster_resources().get("CPU", 1))
        started: deque[Iterator[Out]] = deque()
        for item in items:
            started.append(self.start(pipeline, work, item))
            if len(started) > ahead:
                yield started.popleft()
        yield from started

    def _results(self, messages: Any) -> Iterator[Any]:
        try:
            for message in messages:
                results, notices = self._ray.get(message)
                for notice in notices:
                    log.warning("%s", notice)
                yield from results
        except self._ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), ReidError):
                raise cause from None
            raise ReidError(
                f"the work failed on Ray ({explain(cause or error).splitlines()[0]}); "
                "what is done is kept, and a rerun goes on from there"
            ) from None


def _join(address: str) -> Any:
    ray = import_extra("ray", "ray")
    if address.startswith("ray://"):
        raise ConfigError("give the head's HOST:PORT, or auto, on a node of the cluster")
    host, _, port = address.rpartition(":")
    if port.isdecimal():
        # Ray itself would keep trying for minutes.
        try:
            socket.create_connection((host.strip("[]"), int(port)), 10).close()
        except (OSError, OverflowError) as error:
            raise ReidError(f"no Ray cluster at {address}: {explain(error)}") from None
    return _connected(ray, address)


def _connected(ray: Any, address: str, **settings: object) -> Any:
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **settings)
    except Exception as error:
        raise ReidError(f"Ray ({address}) cannot be used: {explain(error)}") from None
    return ray


def _start(workers: int, stack: ExitStack) -> Any:
    """Start Ray on loopback, behind a token, and in a folder that goes when it ends."""
    folder = str(stack.enter_context(scratch_folder(SHORT_TEMP)))
    private = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    stack.enter_context(_environment(private))
    ray = import_extra("ray", "ray")
    with _environment(quiet_home(Path(folder))):
        own = {"_node_ip_address": "127.0.0.1", "_temp_dir": folder, "include_dashboard": False}
        return _connected(ray, "local", num_cpus=workers, num_gpus=0, **own)


def quiet_home(folder: Path) -> dict[str, str]:
    """Variables for a head node. Even with usage statistics off, it would report that they are,
    and without this file in its home it would ask the clouds' metadata services where it runs."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    homes = dict.fromkeys(("HOME", "USERPROFILE"), str(folder))
    return homes | {"PYTHONUSERBASE": site.getuserbase(), "RAY_USAGE_STATS_REPORT_URL": ""}


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _run(
    work: Work[In, Out],
    item: In,
    config: Config,
    made_by: Mapping[str, str],
    folder: str,
    home: str | None,
) -> Iterator[tuple[list[Out], list[str]]]:
    """Run one task, on a worker."""
    if home:
        os.environ["HOME"] = os.environ["USERPROFILE"] = home
    if os.path.isdir(folder):
        os.chdir(folder)
    if (key := repr(config)) not in _pipelines:
        _pipelines[key] = Pipeline(config)
    pipeline = _pipelines[key]
    if {cue.name: cue.fingerprint for cue in pipeline.cues} != made_by:
        raise ConfigError("a worker has other cues, options or weights: install the same on all")
    heard: queue.Queue[logging.LogRecord] = queue.Queue()
    logging.root.handlers[:] = [logging.handlers.QueueHandler(heard)]
    for results in batched(work(pipeline, item), _RESULTS_A_MESSAGE):
        yield results, [heard.get().getMessage() for _ in range(heard.qsize())]
