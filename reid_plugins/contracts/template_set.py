"""An observation's templates without its pixels, as an edge device sends them."""

import hashlib
import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from .options import Options
from .template import Template

_Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class TemplateData(Options):
    """One cue's template, as JSON."""

    fingerprint: str = Field(max_length=64)
    """Of the cue, options and weights that made it."""
    data: list[_Number] = Field(min_length=1, max_length=1_000_000, fail_fast=True)
    shape: list[Annotated[int, Field(ge=1)]] | None = Field(default=None, max_length=8)
    """Default: a vector."""
    quality: float = Field(default=1, ge=0, le=1)

    @model_validator(mode="after")
    def _fills_its_shape(self) -> Self:
        if self.shape is not None and math.prod(self.shape) != len(self.data):
            raise ValueError(f"{len(self.data)} numbers do not fill the shape {self.shape}")
        return self

    @classmethod
    def of(cls, template: Template, fingerprint: str) -> Self:
        data, shape = template.data.ravel().tolist(), list(template.data.shape)
        return cls(fingerprint=fingerprint, data=data, shape=shape, quality=template.quality)

    def template(self) -> Template:
        shape = -1 if self.shape is None else self.shape
        return Template(np.array(self.data, np.float32).reshape(shape), self.quality)


class TemplateSet(Options):
    """One observation's templates without its pixels, as `Pipeline.describe` makes them.

    A gallery takes one wherever it takes a picture.
    """

    templates: dict[str, TemplateData] = Field(min_length=1, max_length=64)
    """By the cue's name: `fingerprint`, `data`, `shape` and `quality`."""
    camera: str | None = Field(default=None, pattern=r"^[^\x00-\x1f\x7f]{1,200}$")
    """The name of the camera that saw it."""
    time: float | None = Field(default=None, ge=0, lt=1e11)
    """Seconds since 1970."""
    source: str = Field(default="templates", pattern=r"^[^\x00]{1,1000}$")
    """The name of its file."""

    def digest(self) -> str:
        """A hash of the templates, by which a repeat is known."""
        digest = hashlib.sha256()
        for name, received in sorted(self.templates.items()):
            digest.update(name.encode(errors="replace") + np.array(received.data, "<f4").tobytes())
        return digest.hexdigest()[:32]
