"""Renders self-contained HTML pages, with every value escaped and every picture embedded."""

import base64

from ..contracts.arrays import Image
from .images import thumbnail
from .outputs import WRITER_MARK
from .times import how_long, when


def _data_url(pixels: Image) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(thumbnail(pixels)).decode()}"


def render(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"data_url": _data_url, "when": when, "how_long": how_long}
    environment.globals["writer_mark"] = WRITER_MARK
    # A file name need not be valid text.
    return environment.get_template(template).render(values).encode(errors="replace").decode()
