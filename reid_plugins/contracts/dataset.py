"""The data set: labelled inputs and a protocol."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import PIL.Image

from .arrays import Image
from .observation import Observation
from .rgbd import Rgbd
from .sensor import ImageKind
from .skeleton import Skeleton
from .template_set import TemplateSet

Source = (
    str
    | os.PathLike[str]
    | Image
    | PIL.Image.Image
    | Sequence[Image | PIL.Image.Image]
    | Rgbd
    | Skeleton
    | Observation
    | TemplateSet
    | Callable[[], Observation]
)
"""A path, a picture or a list of them, arrays, an observation or its templates, or its maker."""


@dataclass(frozen=True)
class Sample:
    """One labelled input of a data set."""

    source: Source
    """What to read."""
    person: str
    """Who it shows."""
    camera: str | None = None
    """The camera that saw it, if that is known."""
    kind: ImageKind = "crop"
    """What its pictures show: "crop", "face" or "silhouette"."""


@dataclass(frozen=True)
class Trial:
    """One split of a data set into gallery and probes, as indices into its samples."""

    gallery: Sequence[int]
    """The samples to enroll."""
    probes: Sequence[int]
    """The samples to identify."""
    train: Sequence[int] = ()
    """What cues may `fit` on; the gallery itself if empty, as in a deployment."""
    condition: str = ""
    """A name under which trials are averaged."""


@dataclass(frozen=True)
class Dataset:
    """Labelled samples, and the trials that make up their evaluation protocol."""

    samples: Sequence[Sample]
    """All the inputs."""
    trials: Sequence[Trial]
    """The splits. The first one's condition gives the headline figures."""
    protocol: str
    """A sentence on how they were made, for reports."""
    exclude_same_camera: bool = False
    """Whether a probe's own person, seen by the probe's own camera, is left out of its gallery."""
