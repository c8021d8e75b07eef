"""The annotator: adds to an observation what several cues share, such as masks and joints."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .observation import Observation


class Annotator:
    """Base class of annotators, such as segmenters: say what it `gives`, and write `annotate`."""

    needs: ClassVar[tuple[str, ...]] = ("crops",)
    """Modalities that must all be present. One entry may be a choice: "faces or crops"."""
    gives: ClassVar[tuple[str, ...]] = ()
    """The modalities that it adds. It runs only where an active cue asks for a missing one."""
    thread_safe: ClassVar[bool] = False
    """Whether several threads may be in `annotate` at once."""

    def annotate(self, observations: Sequence[Observation]) -> Sequence[Mapping[str, Any]]:
        """For each observation, values by the name of their modality; none if it cannot say."""
        raise NotImplementedError(f"{type(self).__name__} has no annotate method")
