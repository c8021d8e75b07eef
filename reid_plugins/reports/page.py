"""Rendering, with every value escaped and every picture inside the page."""

import base64
import io

import jinja2
import PIL.Image

from ..contracts.arrays import Image

_PICTURE_SIDE = 360


def _data_url(pixels: Image) -> str:
    picture, file = PIL.Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    picture.save(file, "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["data_url"] = _data_url
    # A file name need not be valid text.
    return environment.get_template(template).render(values).encode(errors="replace").decode()
