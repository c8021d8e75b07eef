"""Fits a site's calibration on labelled people, by trial identifications among them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..contracts.arrays import Integers, Mask
from ..contracts.calibrator import Calibration, Pairs
from ..contracts.dataset import Trial
from ..contracts.errors import InputError
from ..host.cues import ActiveCue, checked_scores
from ..scoring.calibrating import SiteCalibration, fit_calibration
from ..scoring.entries import Entries
from ..scoring.fitted import fitted_state
from ..scoring.fusing import learned_weights
from ..scoring.scorer import CueScorer, with_camera_means
from .described import DescribedSet
from .open_set import OpenSet

log = logging.getLogger(__name__)
_Rehearsal = tuple[CueScorer, Entries, Entries]
FEWEST_PEOPLE = 12
_MOST_PEOPLE, _PROBES_A_PERSON, _REHEARSALS = 1000, 3, 3
_IMPOSTORS_A_TRIAL = 100_000


@dataclass(frozen=True)
class Calibrating:
    """The report of a calibration: what was learned, and whether it was better."""

    people: int
    """Those with two observations or more."""
    cues: dict[str, dict[str, Any] | None]
    """The terms learned for each cue; None where it described too few people twice."""
    cllr_before: float
    cllr_after: float
    """On people held out. Lower is better; if it is not lower, only the cues' weights change."""
    rejected: int = 0
    """Sightings that a reviewer found to be look-alikes."""
    fitted: Sequence[str] = ()
    """The cues whose `fit` is stored. Any other cue fits on the gallery whenever it is opened."""

    @property
    def stored(self) -> bool:
        return self.cllr_after < self.cllr_before


def calibrate(
    described: DescribedSet, before: SiteCalibration, look_alikes: Sequence[int] = ()
) -> tuple[SiteCalibration, Calibrating]:
    """Learn a calibration, and keep it if it lowers Cllr on people who were held out.

    `look_alikes` are samples of other people, which are enrolled in every trial.
    """
    own = sorted(set(described.probes) - set(look_alikes))
    counts = np.bincount(described.people[own], minlength=1)
    people = np.random.default_rng(0).permutation(np.flatnonzero(counts > 1))[:_MOST_PEOPLE]
    if len(people) < FEWEST_PEOPLE:
        raise InputError(
            f"too little data to calibrate: it takes {FEWEST_PEOPLE} people with two observations "
            f"each, best from different cameras, and there are {len(people)}"
        )
    costs = np.zeros(2)
    halves = [rehearsals(described, people[n::2], look_alikes[n::2]) for n in (0, 1)]
    for taught, trials in (halves, halves[::-1]):
        learned = learn(described, taught, before, {})
        costs += [OpenSet(described, trials, each).cllr / 2 for each in (before, learned)]
    trials = rehearsals(described, people, look_alikes)
    site = learn(described, trials, before, unstored := dict[str, str]())
    for name, why in unstored.items():
        log.warning(
            "cue '%s' goes on fitting on the gallery: its fit is not stored (%s)", name, why
        )
    terms = {cue.name: site.cues.get(cue.fingerprint) for cue in described.pipeline.cues}
    cues = {name: each.model_dump() if each else None for name, each in terms.items()}
    report = Calibrating(len(people), cues, float(costs[0]), float(costs[1]), len(look_alikes))
    site = site if report.stored else before
    fitted = [cue.name for cue in described.pipeline.cues if cue.fit_key in site.fitted]
    # Weights are stored either way: a learned rule has no other source of them.
    return _with_weights(described, trials, site), replace(report, fitted=fitted)


def learn(
    described: DescribedSet,
    trials: Sequence[Trial],
    before: SiteCalibration,
    unstored: dict[str, str],
) -> SiteCalibration:
    """Learn the cameras' means, each cue's fit and each cue's calibration from these trials.

    For each cue whose fit cannot be stored, the reason goes into `unstored`.
    """
    seen = described.entries(sorted({i for t in trials for i in (*t.gallery, *t.probes)}))
    fits = {
        cue.fit_key: _fit(cue, seen[cue.name], unstored)
        for cue in described.pipeline.cues
        if seen[cue.name]
    }
    fitted = {key: state for key, state in (before.fitted | fits).items() if state}
    site = with_camera_means(before, described.pipeline.cues, seen)
    site = site.model_copy(update={"fitted": fitted})
    cues = {
        cue.fingerprint: learn_cue(cue, described, trials, site) for cue in described.pipeline.cues
    }
    return site.model_copy(update={"cues": before.cues | {key: c for key, c in cues.items() if c}})


def learn_cue(
    cue: ActiveCue, described: DescribedSet, trials: Sequence[Trial], site: SiteCalibration
) -> Calibration | None:
    """Fit the calibrator to one cue's genuine and impostor scores. None if there are too few."""
    rehearsed = _rehearsed(cue, described, trials, site)
    people = {who for _, seen, p in rehearsed for who in np.intersect1d(seen.people, p.people)}
    if len(people) < FEWEST_PEOPLE // 2 or not (scale := _impostor_scale(rehearsed)):
        return None
    scales: list[Calibration | None] = [scale] * len(rehearsed)
    if cue.fit_key in site.fitted:
        # A fit flatters the people it was made on, so each half is scored by the other's.
        unfitted = site.model_copy(update={"fitted": {}})
        rehearsed = _rehearsed(cue, described, _cross_fitted(described, trials), unfitted)
        scales = [_impostor_scale([each]) for each in rehearsed]
    parts = []
    for (scorer, seen, probes), own in zip(rehearsed, scales, strict=True):
        scorer.known = scorer.calibration = own or scale
        scorer.fit_scale(is_alone=False)
        pairs = scorer.pairs(probes, seen, scorer.compare(probes, seen))
        parts.append(sampled(pairs, probes.people[:, None] == seen.people))
    if not any(is_genuine.any() for _, is_genuine in parts):
        return None
    columns = zip(*((*vars(pairs).values(), genuine) for pairs, genuine in parts), strict=True)
    *arrays, is_genuine = map(np.concatenate, columns)
    host, name = described.pipeline.host, described.pipeline.config.calibrator
    return fit_calibration(host, name, scale, Pairs(*arrays), is_genuine, len(people))


def _fit(cue: ActiveCue, seen: Entries, unstored: dict[str, str]) -> dict[str, Any] | None:
    try:
        return None if cue.cue.is_vector else fitted_state(cue.cue, seen.templates, seen.people)
    except Exception as error:
        unstored[cue.name] = str(error)
        return None


def _rehearsed(
    cue: ActiveCue, described: DescribedSet, trials: Sequence[Trial], site: SiteCalibration
) -> list[_Rehearsal]:
    """For each trial in which the cue has both: its scorer, the enrolled, and the probes."""
    sides = (
        [Entries.of(cue.name, described.take(own), described.people[list(own)]) for own in parts]
        for parts in ((trial.gallery, trial.probes, trial.train) for trial in trials)
    )
    return [
        (CueScorer(cue, seen, site, train or None), seen, p)
        for seen, p, train in sides
        if seen and p
    ]


def _impostor_scale(rehearsed: Sequence[_Rehearsal]) -> Calibration | None:
    """The mean and deviation of raw impostor scores; of pairs at one camera, if there are any."""
    plain, shared = np.hstack(
        [
            np.array(
                [checked_scores(s.cue, p.templates, seen.templates).values, p.same_camera(seen) > 0]
            )[:, p.people[:, None] != seen.people]
            for s, seen, p in rehearsed
        ]
    )
    plain = plain[shared == shared.max(initial=0)]
    if not (deviation := float(np.nanstd(plain)) if np.isfinite(plain).any() else 0):
        return None
    known = rehearsed[0][0].active.cue.calibration
    reliability = {"reliability": known.reliability} if known else {}
    return Calibration(
        mean=float(np.nanmean(plain)), deviation=deviation, separation=0, **reliability
    )


def _cross_fitted(described: DescribedSet, trials: Sequence[Trial]) -> list[Trial]:
    """Each trial twice: on one half of its people, with the other half to fit on."""
    everyone = sorted({index for each in trials for index in (*each.gallery, *each.probes)})
    halves = np.unique(described.people[everyone], return_inverse=True)[1] % 2
    first, second = (
        {i for i, own in zip(everyone, halves, strict=True) if own == n} for n in (0, 1)
    )
    return [
        Trial([i for i in t.gallery if i in own], [i for i in t.probes if i in own], sorted(other))
        for own, other in ((first, second), (second, first))
        for t in trials
    ]


def sampled(pairs: Pairs, is_genuine: Mask) -> tuple[Pairs, Mask]:
    """Flatten a matrix of pairs to all its genuine pairs and a sample of the impostors."""
    chance = np.random.default_rng(0).random(is_genuine.shape, np.float32) * is_genuine.size
    chosen = np.isfinite(pairs.standard) & (is_genuine | (chance < _IMPOSTORS_A_TRIAL))
    return pairs.take(chosen), is_genuine[chosen]


def rehearsals(
    described: DescribedSet, people: Integers, others: Sequence[int] = ()
) -> list[Trial]:
    """Random trials among these people, with probes from another camera where there is one."""
    own: dict[int, list[int]] = {int(person): [] for person in people}
    for index in described.probes:
        own.get(described.people[index], []).append(index)
    trials = []
    for seed in range(_REHEARSALS):
        rng, gallery, probes = np.random.default_rng(seed), list(others), list[int]()
        for samples in map(rng.permutation, own.values()):
            is_home = described.cameras[samples] == described.cameras[samples[0]]
            if is_home.all():
                is_home = np.arange(len(samples)) < rng.integers(1, len(samples))
            gallery += samples[is_home][: rng.choice((1, 1, 3, 8))].tolist()
            probes += samples[~is_home][:_PROBES_A_PERSON].tolist()
        trials.append(Trial(gallery, probes))
    return trials


def _with_weights(
    described: DescribedSet, trials: Sequence[Trial], site: SiteCalibration
) -> SiteCalibration:
    """Add the cues' weights: for the evidence, and for every rule that learns its own."""
    pipeline = described.pipeline
    rules = {name: pipeline.host.rules.load(name) for name in pipeline.host.rules}
    learners = {name: rule().learn for name, rule in rules.items() if rule.learns}
    fingerprints = {cue.name: cue.fingerprint for cue in pipeline.cues}
    trials = _cross_fitted(described, trials) if site.fitted else trials
    weights: dict[str, dict[str, float]] = {}
    unfitted = site.model_copy(update={"weights": weights, "fitted": {}})
    # The rules are to weigh the evidence as it will be, so that comes first.
    for group in ({"evidence": learned_weights}, learners):
        found: dict[tuple[str, str], list[float]] = defaultdict(list)
        for trial in trials:
            matcher, entries = described.matcher(trial.gallery, unfitted, trial.train)
            partials = matcher.fuse(described.take(trial.probes)).for_rule(
                pipeline.config.fusion, {}
            )
            same = described.people[list(trial.probes)][:, None] == described.people[entries]
            for name, weigh in group.items() if partials.cues else ():
                for cue, weight in zip(partials.cues, weigh(partials, same), strict=True):
                    found[name, fingerprints[cue]].append(weight)
        for (name, fingerprint), own in found.items():
            weights.setdefault(name, {})[fingerprint] = float(np.mean(own))
    return site.model_copy(update={"weights": weights})
