"""What the host relies on in a cue. Each check has a name and says what went wrong."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import Reader, sample_observations
from ..contracts.arrays import Floats
from ..contracts.cue import Cue
from ..contracts.errors import explain
from ..contracts.hooks import MODALITIES, CueSpec
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Template, Templates
from ..host.config import Config, CueConfig
from ..host.cues import ActiveCue, Description, activate, checked_descriptions, checked_scores
from ..host.plugins import Host
from ..io.packing import pack_observation, pack_template, unpack_observation, unpack_templates

Samples = Sequence[tuple[str, Observation]]
_TOLERANCE = 2e-3


class Subject:
    """A cue, and the samples that have what it needs."""

    def __init__(self, active: ActiveCue, samples: Samples) -> None:
        self.active, self.cue = active, active.cue
        filled = ((n, active.annotated([o])[0] if active.lacks(o) else o) for n, o in samples)
        usable = [(name, each) for name, each in filled if not active.lacks(each)]
        self.names = np.array([name for name, _ in usable])
        self.observations = [each for _, each in usable]

    def describe(self, observations: Sequence[Observation]) -> list[Description]:
        """As the host would, except that the cue's errors come through."""
        return checked_descriptions(self.cue, [o for o in observations if not self.active.lacks(o)])

    @cached_property
    def results(self) -> list[Description]:
        return self.describe(self.observations)

    @cached_property
    def templates(self) -> Templates:
        templates = Templates(each for each in self.results if isinstance(each, Template))
        reasons = {each.reason for each in self.results if isinstance(each, Abstention)}
        _require(len(templates) > 2, f"it describes too few of the samples: {', '.join(reasons)}")
        return templates

    def compare(self, probes: Templates, gallery: Templates) -> Floats:
        return checked_scores(self.cue, probes, gallery).values


def empty_batch(subject: Subject) -> None:
    _require(not subject.describe([]), "describe([]) must give an empty list")


def missing_modality(subject: Subject) -> None:
    """It copes with the least that its `needs` promise."""
    for whole in subject.observations[:2]:
        for modality in (*MODALITIES, *whole.extras):
            gone = {modality, "masks", "landmarks"} if modality == "crops" else {modality}
            empty = {
                name: None if name in ("skeleton", "sightlines", "floor") else () for name in gone
            }
            try:
                subject.describe([whole.with_modalities(empty)])
            except Exception as error:
                message = f"without {modality} ({explain(error)}): abstain, or add it to `needs`"
                raise AssertionError(message) from error


def read_only_arrays(subject: Subject) -> None:
    """Inputs are shared between cues, so none may write to them."""
    copies = [unpack_observation(pack_observation(o)) for o in subject.observations[:2]]
    before = [each.digest() for each in copies]
    subject.describe(copies)
    _require(before == [each.digest() for each in copies], "describe changed its input")
    subject.compare(subject.templates, subject.templates)


def nan(subject: Subject) -> None:
    """Blank, tiny and untracked input gives a finite template or an abstention."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        results = subject.describe(list(_degenerate(subject.observations[0])))
        if odd := Templates(each for each in results if isinstance(each, Template)):
            subject.compare(odd, subject.templates)
    own = subject.compare(subject.templates, subject.templates).diagonal()
    _require(bool(np.isfinite(own).all()), "a template scores NaN against itself")


def repeatability(subject: Subject) -> None:
    _require_equal(subject.results, subject.describe(subject.observations), "on a second run")
    first, second = (subject.compare(subject.templates, subject.templates) for _ in range(2))
    _require(_close(first, second), "scores differ on a second run")


def batch_equals_single(subject: Subject) -> None:
    singly = [subject.describe([each])[0] for each in subject.observations]
    _require_equal(subject.results, singly, "between a batch and one at a time")
    templates = subject.templates
    rows = [subject.compare(Templates([each]), templates)[0] for each in templates]
    _require(
        _close(subject.compare(templates, templates), np.array(rows)),
        "a probe's scores depend on the other probes",
    )


def storage_round_trip(subject: Subject) -> None:
    stored = unpack_templates([[*pack_template(t).values()] for t in subject.templates])
    before = subject.compare(subject.templates, subject.templates)
    _require(
        _close(before, subject.compare(subject.templates, stored)),
        "stored templates score otherwise",
    )
    kept = [unpack_observation(pack_observation(o)) for o in subject.observations[:3]]
    _require_equal(subject.results[:3], subject.describe(kept), "after reindexing")


def same_person_above_others(subject: Subject) -> None:
    names = subject.names[[isinstance(each, Template) for each in subject.results]]
    cue = subject.cue.fit(subject.templates, np.arange(len(names)))
    scores = checked_scores(cue, subject.templates, subject.templates).values
    same = names[:, None] == names
    own, others = scores[same & ~np.eye(len(names), dtype=bool)], scores[~same]
    _require(bool(len(own)), "it describes nobody twice")
    share = float((own[:, None] > others).mean())
    _require(share >= 0.7, f"the same person outscores another in {share:.0%} of cases, not 70%")


CHECKS: dict[str, Callable[[Subject], None]] = {
    check.__name__: check
    for check in (
        empty_batch,
        missing_modality,
        read_only_arrays,
        nan,
        repeatability,
        batch_equals_single,
        storage_round_trip,
        same_person_above_others,
    )
}


@dataclass(frozen=True)
class CheckResult:
    cue: str
    check: str
    passed: bool
    problem: str | None


def check_cue(cue: str | Cue, check: str | None = None, samples: Samples | None = None) -> None:
    """Raise AssertionError if a cue, installed or given, fails one check or any of them."""
    if isinstance(cue, str):
        [subject] = _subjects(Config(cues={cue: CueConfig()}), Host(), samples)
    else:
        subject = Subject(ActiveCue(type(cue).__name__, cue), samples or sample_observations())
    for name in [check] if check else CHECKS:
        try:
            CHECKS[name](subject)
        except Exception as error:
            raise AssertionError(
                f"{subject.active.name} fails {name}: {_problem(error)}"
            ) from error


def run_checks(cue: str | None, config: Config, host: Host) -> list[CheckResult]:
    if cue is not None:
        config = config.model_copy(
            update={"cues": {cue: (config.cues or {}).get(cue, CueConfig())}}
        )
    results = []
    for subject in _subjects(config, host):
        for name, check in CHECKS.items():
            try:
                check(subject)
                results.append(CheckResult(subject.active.name, name, True, None))
            except Exception as error:
                results.append(CheckResult(subject.active.name, name, False, _problem(error)))
    return results


def _subjects(config: Config, host: Host, samples: Samples | None = None) -> Iterator[Subject]:
    for active in activate(host, config, Reader(host, config=config).annotators):
        dataset = host.cues[active.kind].samples
        own = () if dataset == CueSpec.samples else (dataset, host)
        yield Subject(active, samples or sample_observations(*own))


def _problem(error: Exception) -> str:
    return str(error) if isinstance(error, AssertionError) else explain(error)


def _degenerate(whole: Observation) -> Iterator[Observation]:
    for shape in ((64, 32), (1, 1)):
        black, nobody = np.zeros((*shape, 3), np.uint8), np.zeros(shape, bool)
        skeleton = whole.skeleton and replace(
            whole.skeleton, positions=whole.skeleton.positions * np.nan
        )
        depths = [replace(view, depth=view.depth * 0) for view in whole.depths]
        yield replace(
            whole,
            landmarks=(),
            crops=[black],
            masks=[nobody],
            faces=[black],
            silhouettes=[nobody] * 3,
            skeleton=skeleton,
            depths=depths,
        )
    if whole.skeleton:
        holes = np.random.default_rng(0).random((*whole.skeleton.positions.shape[:2], 1)) < 0.3
        positions = np.where(holes, np.nan, whole.skeleton.positions)
        yield replace(whole, skeleton=replace(whole.skeleton, positions=positions))


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


def _close(first: Floats, second: Floats) -> bool:
    scale = np.abs(np.nan_to_num(first)).max()
    return first.shape == second.shape and np.allclose(first, second, 0, _TOLERANCE * scale, True)


def _require_equal(first: Sequence[Description], second: Sequence[Description], when: str) -> None:
    for a, b in zip(first, second, strict=True):
        if isinstance(a, Template) and isinstance(b, Template):
            same = _close(a.data, b.data) and abs(a.quality - b.quality) <= _TOLERANCE
        else:
            same = a == b
        _require(same, f"templates differ {when}")
