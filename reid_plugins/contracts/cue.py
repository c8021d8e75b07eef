"""The cue: one way of telling people apart."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, ClassVar, Self

from .arrays import Floats, Image, Integers
from .calibrator import Calibration
from .observation import Observation
from .options import Options
from .template import Abstention, Scores, Template, Templates


class Cue:
    """Base class of cues, each one way of telling people apart. Only `describe` must be written."""

    needs: ClassVar[tuple[str, ...]] = ("crops",)
    """Modalities that must all be present. One entry may be a choice: "faces or crops"."""
    uses: tuple[str, ...] = ()
    """Modalities that it does better with. Annotators add these, and `needs`, where they can."""
    options_model: ClassVar[type[Options]] = Options
    """The pydantic model of its options. Their values are `self.options`."""
    version: ClassVar[str] = "1"
    """Raise it when new templates cannot be compared with stored ones."""
    thread_safe: ClassVar[bool] = False
    """Whether several threads may be in `describe` at once."""
    scores_are_ratios: ClassVar[bool] = False
    """Whether `compare` gives log-likelihood ratios, as PLDA does. Those already allow for how rare
    a probe is, so the host's cohort may lower them, but never raises or stretches them."""
    lifetime: timedelta | None = None
    """The age at which a template is 1/e as likely to still hold."""
    calibration: Calibration | None = None
    """How its scores become evidence. Without one, the host estimates it."""

    def __init__(self, options: Any = None) -> None:
        self.options = self.options_model() if options is None else options

    def describe(self, observations: Sequence[Observation]) -> Sequence[Template | Abstention]:
        """Make a template, or abstain, for each observation. All hold what `needs` names."""
        raise NotImplementedError(f"{type(self).__name__} has no describe method")

    def compare(self, probes: Templates, gallery: Templates) -> Floats | Scores:
        """Score probes × gallery: higher is more alike, NaN unknown. By default, the cosine."""
        return probes.unit @ gallery.unit.T

    def fit(self, templates: Templates, people: Integers) -> Self:
        """Learn from labelled templates, and give a fitted copy. It must not change `self`."""
        return self

    def draw(self, observation: Observation) -> Image | None:
        """A picture of what the cue sees, for reports and `reid draw`."""
        return None

    def height_of(self, template: Template) -> float | None:
        """The person's height in metres, if a template holds it, for searches by description."""
        return None

    def fingerprint(self) -> str:
        """All that shapes a template besides the code: options, and a hash of any weights."""
        return str(self.options.model_dump_json(exclude_defaults=True))

    def earlier_fingerprints(self) -> Sequence[str]:
        """What `fingerprint` gave for these options in earlier releases.

        A gallery rebuilds such templates by itself, as it does those of a lower `version`.
        """
        return ()

    @property
    def is_vector(self) -> bool:
        """Whether comparison is the plain cosine, which the host can adapt to a site."""
        return type(self).compare is Cue.compare
