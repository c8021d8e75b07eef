"""Templates, which cues make of observations, and the scores between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .arrays import Floats, frozen


@dataclass(frozen=True, eq=False)
class Template:
    """What a cue keeps of one observation, to compare it with others."""

    data: Floats
    """Finite numbers of any shape, kept as float32."""
    quality: float = 1.0
    """How far to trust them, from 0 to 1."""

    def __post_init__(self) -> None:
        data = frozen(self.data, np.float32)
        if not data.size or not np.isfinite(data).all():
            raise ValueError("a template must hold finite numbers: abstain instead")
        if not 0 <= self.quality <= 1:
            raise ValueError(f"a template's quality must be 0 to 1, not {self.quality}")
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "quality", float(self.quality))


@dataclass(frozen=True)
class Abstention:
    """A cue's answer when it can make no template of an observation."""

    reason: str
    """Why, in words that a person can act on."""
    lasting: bool = True
    """False if another try could go better, as once a model is pulled; it is then not stored."""


class Templates:
    """A list of templates, as one side of a comparison. Its arrays are built only once."""

    def __init__(self, templates: Iterable[Template]) -> None:
        self._templates = list(templates)

    @classmethod
    def stacked(cls, data: Floats, quality: Floats) -> Self:
        """Make one template of each row, which is several times faster than one by one."""
        data = frozen(data, np.float32)
        if not (np.isfinite(data).all() and ((quality >= 0) & (quality <= 1)).all()):
            raise ValueError("a template must hold finite numbers, and a quality of 0 to 1")
        made = cls(object.__new__(Template) for _ in data)
        for template, row, own in zip(made, data, quality.tolist(), strict=True):
            vars(template).update(data=row, quality=own)
        vars(made)["data"] = data
        return made

    def __len__(self) -> int:
        return len(self._templates)

    def __iter__(self) -> Iterator[Template]:
        return iter(self._templates)

    def __getitem__(self, index: int) -> Template:
        return self._templates[index]

    def take(self, rows: Iterable[int]) -> "Templates":
        """The templates at these rows."""
        return Templates(self._templates[row] for row in rows)

    @cached_property
    def data(self) -> Floats:
        """All the data, stacked; for cues whose templates have one shape."""
        return frozen([each.data for each in self])

    @cached_property
    def unit(self) -> Floats:
        """The data as rows of length one."""
        return unit_rows(self.data.reshape(len(self), -1))

    @cached_property
    def quality(self) -> Floats:
        """The quality of each."""
        return frozen([each.quality for each in self])


@dataclass(frozen=True)
class Scores:
    """What `Cue.compare` may give in place of a bare matrix."""

    values: Floats
    """Probes × gallery; higher is more alike."""
    support: Floats | None = None
    """How much of a full comparison each pair rests on, from 0 to 1."""


def unit_rows(vectors: Floats) -> Floats:
    """Scale along the last axis to length one; zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[..., None])


def squared_distances(first: Floats, second: Floats) -> Floats:
    """The squared Euclidean distance between each row of one array and each of another."""
    lengths = np.einsum("ij,ij->i", first, first)[:, None] + np.einsum("ij,ij->i", second, second)
    return np.asarray((lengths - 2 * first @ second.T).clip(0))
