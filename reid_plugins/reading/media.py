"""Opening video files and streams, in any version of PyAV."""

from typing import Any


def open_media(source: str, **settings: Any) -> Any:
    """`av.open` for reading, whatever the encoding of the source's tags."""
    import av

    # Python 3.11 ends at PyAV 18, which would refuse a title in Latin-1; 19 drops the argument.
    if int(av.__version__.partition(".")[0]) < 19:
        settings["metadata_errors"] = "replace"
    return av.open(source, **settings)
