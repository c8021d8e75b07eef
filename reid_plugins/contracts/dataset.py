"""The data set: labelled inputs and a protocol."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .arrays import Image
from .observation import Observation
from .sensor import ImageKind
from .template_set import TemplateSet

Source = str | os.PathLike[str] | Image | Observation | TemplateSet | Callable[[], Observation]
"""A file or folder, an RGB array, an observation or its templates, or a function that makes one."""


@dataclass(frozen=True)
class Sample:
    source: Source
    person: str
    camera: str | None = None
    kind: ImageKind = "crop"


@dataclass(frozen=True)
class Trial:
    """One split, as indices into the samples. Trials of one `condition` are averaged."""

    gallery: Sequence[int]
    probes: Sequence[int]
    train: Sequence[int] = ()
    """What cues may `fit` on; the gallery itself if empty, as in a deployment."""
    condition: str = ""


@dataclass(frozen=True)
class Dataset:
    """The first trial's condition gives the headline figures."""

    samples: Sequence[Sample]
    trials: Sequence[Trial]
    protocol: str
    exclude_same_camera: bool = False
    """Whether a probe's own person, seen by the probe's own camera, is left out of its gallery."""
