"""Standard streams whose reader may leave early, as `head` does, without ending the command."""

import io
import os
from typing import Any, TextIO


class _Sink(io.FileIO):
    """After a write has failed, the rest is dropped, so that Python's last flush does not fail."""

    is_read = True

    def write(self, data: Any) -> int:
        try:
            return super().write(data) if self.is_read else len(data)
        except OSError as error:
            self.is_read = False
            if isinstance(error, BrokenPipeError):
                return len(data)
            error.filename = "standard output"
            raise


def forgiving(stream: Any) -> TextIO:
    """Wrap a standard stream so that a closed pipe is no error. It may be None."""
    if stream and stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream  # type: ignore[no-any-return]
    sink = _Sink(stream.fileno(), "w", closefd=False) if stream else _Sink(os.devnull, "w")
    encoding = stream.encoding if stream else None
    by_line = bool(stream and (stream.line_buffering or stream.write_through))
    return io.TextIOWrapper(io.BufferedWriter(sink), encoding, "backslashreplace", None, by_line)


def is_read(stream: TextIO) -> bool:
    return getattr(getattr(getattr(stream, "buffer", None), "raw", None), "is_read", True)
