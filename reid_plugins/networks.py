"""Opening ONNX networks, with errors that name the file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .errors import ConfigError, InputError
from .reading.images import read_bytes


def open_network(
    path: Path,
    providers: Sequence[str] = ("CPUExecutionProvider",),
    threads: int = 1,
    edit: Callable[[bytes], bytes] = bytes,
) -> tuple[Any, bytes]:
    """An ONNX Runtime session and the file's bytes, which the session gets through `edit`.

    One thread by default: the host runs a batch on each core, which scales better than sharing one.
    """
    import onnxruntime

    # For a program that imported it before us, which is too late for the environment variable.
    onnxruntime.disable_telemetry_events()
    available = onnxruntime.get_available_providers()
    if missing := [name for name in providers if name not in available]:
        raise ConfigError(f"ONNX Runtime has no {missing[0]} here, only {', '.join(available)}")
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    settings.log_severity_level = 4
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        weights = read_bytes(path.expanduser(), 2_000_000_000)
        session = onnxruntime.InferenceSession(edit(weights), settings, list(providers))
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None
    except Exception as error:
        raise ConfigError(f"{path}: not a usable ONNX model: {error}") from None
    if idle := [name for name in providers if name not in session.get_providers()]:
        raise ConfigError(f"{idle[0]} is installed but did not start")
    return session, weights
