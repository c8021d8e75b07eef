"""Opening video files and streams, in any version of PyAV."""

from datetime import UTC, datetime
from typing import Any


def open_media(source: Any, **settings: Any) -> Any:
    """Open a path, an address or a file object with PyAV, whatever the encoding of its tags."""
    import av

    # Python 3.11 ends at PyAV 18, which would refuse a title in Latin-1; 19 drops the argument.
    if int(av.__version__.partition(".")[0]) < 19:
        settings["metadata_errors"] = "replace"
    return av.open(source, **settings)


def creation_time(container: Any) -> float | None:
    """When an open recording began, in seconds since 1970, if it says."""
    try:
        moment = datetime.fromisoformat(container.metadata["creation_time"])
    except (KeyError, ValueError):
        return None
    # Not the reader's zone for want of one, or the same file would have many times.
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # A camera with no clock writes 1904 or 1970.
    return seconds if seconds > 86400 * 365 else None
