"""A folder of whole frames, as a video."""

import functools
import logging
from collections.abc import Iterator

from ..contracts.arrays import Image
from ..contracts.sensor import Frame
from ..errors import InputError
from .images import images_in, read_image

log = logging.getLogger(__name__)
_USUAL_FPS = 25


def frames_in(folder: str, fps: float | None) -> Iterator[Frame]:
    files = images_in(folder)
    if not files:
        raise InputError("the folder holds no image")
    if fps is None:
        log.warning("%s: taken as %d frames a second; --fps says otherwise", folder, _USUAL_FPS)
    for index, file in enumerate(files):
        time, colour = index / (fps or _USUAL_FPS), None
        try:
            colour = functools.partial(_same, read_image(file))
        except InputError as error:
            log.warning("a frame is left out: %s", error)
        yield Frame(time=time, colour=colour)


def _same(picture: Image) -> Image:
    return picture
