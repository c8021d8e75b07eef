"""Times as they are shown."""

from datetime import datetime


def when(seconds: float | None, precision: str = "seconds") -> str | None:
    """ISO 8601, in the local zone."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec=precision)
