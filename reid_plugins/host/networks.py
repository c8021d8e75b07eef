"""Opens every ONNX Runtime session, on the providers and threads that the config asks for."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import cachetools

from ..contracts.errors import ConfigError, explain

CPU = ("CPUExecutionProvider",)
_LARGEST_FILE = 2_000_000_000
_runtime = ContextVar[tuple[Sequence[str], int]]("runtime", default=(CPU, 1))


@contextmanager
def running_on(providers: Sequence[str], threads: int) -> Iterator[None]:
    """Set the defaults of `open_network`. The host builds and calls plugins inside this."""
    token = _runtime.set((providers, threads))
    try:
        yield
    finally:
        _runtime.reset(token)


def open_network(
    path: Path,
    providers: Sequence[str] | None = None,
    threads: int | None = None,
    *,
    on_cpu: Path | None = None,
) -> tuple[Any, bytes]:
    """Open an ONNX file, and give its ONNX Runtime session and its bytes.

    `providers` and `threads` default to the config's. Callers with the same file and settings
    share one session. `on_cpu` is opened instead where no accelerator is asked for.
    """
    usual = _runtime.get()
    providers = tuple(providers or usual[0])
    path = on_cpu if on_cpu and providers == CPU else path
    try:
        if (status := path.expanduser().stat()).st_size > _LARGEST_FILE:
            raise ConfigError("over the limit of 2 GB")
        version = status.st_ino, status.st_size, status.st_ctime_ns
        return _opened(path, version, providers, threads or usual[1])
    except (ConfigError, OSError) as error:
        raise ConfigError(f"{path}: {explain(error)}") from None


@cachetools.cached(cachetools.LRUCache(16), lock=threading.Lock())
def _opened(
    path: Path, version: object, providers: Sequence[str], threads: int
) -> tuple[Any, bytes]:
    weights = path.expanduser().read_bytes()
    return new_session(weights, providers, threads), weights


def new_session(model: bytes, providers: Sequence[str] = CPU, threads: int = 1) -> Any:
    """Start an ONNX Runtime session on a model that is in memory."""
    import onnxruntime

    # For a program that imported it before us, which is too late for the environment variable.
    onnxruntime.disable_telemetry_events()
    check_providers(providers)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = threads, 4
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(model, settings, list(providers))
    except Exception as error:
        raise ConfigError(f"not a usable ONNX model: {error}") from None
    if idle := [name for name in providers if name not in session.get_providers()]:
        raise ConfigError(f"{idle[0]} is installed but did not start")
    return session


def check_providers(providers: Sequence[str]) -> None:
    """Raise `ConfigError` for a provider that this build of ONNX Runtime lacks."""
    import onnxruntime

    available = onnxruntime.get_available_providers()
    if missing := [name for name in providers if name not in available]:
        raise ConfigError(f"ONNX Runtime has no {missing[0]} here, only {', '.join(available)}")
