"""Times as they are shown."""

from datetime import datetime


def when(seconds: float | None) -> str | None:
    """ISO 8601, in the local zone."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
