"""Hints: what a caller knows about an input that its files do not say."""

from typing import TYPE_CHECKING, TypedDict

from ..contracts.errors import ConfigError
from .names import clean_name
from .times import Moment, seconds_of

if TYPE_CHECKING:
    from ..contracts.sensor import ImageKind, ReadOptions


class Hints(TypedDict, total=False):
    """The keywords that calls on sources take. They mean what the fields of `ReadOptions` do."""

    camera: str | None
    time: Moment | None
    body: str | None
    kind: "ImageKind"
    sensor: str | None
    floor: tuple[float, float, float, float] | None
    detector: str | None
    calibration: str | None
    fps: float | None
    most_frames: int | None


def read_options(hints: Hints) -> "ReadOptions":
    """Check hints, and turn them into the options that readers take."""
    # Only here, since `reid --help` imports this file and needs no NumPy.
    from ..contracts.sensor import ReadOptions

    when, camera = hints.get("time"), hints.get("camera")
    cleaned = {
        "time": None if when is None else seconds_of(when),
        "camera": None if camera is None else clean_name(str(camera), "camera name"),
    }
    if hints.get("kind", "crop") not in ("crop", "face", "silhouette"):
        raise ConfigError("kind must be 'crop', 'face' or 'silhouette'")
    if (fps := hints.get("fps")) is not None and not 0 < fps < 1e4:
        raise ConfigError("fps must be above 0")
    return ReadOptions(**{**hints, **cleaned})  # type: ignore[arg-type]
