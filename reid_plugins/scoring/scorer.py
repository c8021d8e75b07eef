"""Adapts the cues to one site: their fit, camera means, impostor cohort and correlations."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..contracts.arrays import Floats, Integers
from ..contracts.calibrator import Calibration, Pairs
from ..contracts.errors import explain
from ..contracts.template import Scores, Template, Templates
from ..host.cues import ActiveCue, checked_scores
from ..perception.pipeline import Pipeline
from .calibrating import SMALLEST_COHORT, SiteCalibration, unproven_calibration
from .entries import Entries, Probe
from .fitted import restored
from .fusing import correlation
from .normalising import CameraMeans, Centred, means_by_camera, shrinkage_weight, t_norm

log = logging.getLogger(__name__)
_COHORT_PEOPLE, _PAIRED_PEOPLE, _FIT_TEMPLATES = 256, 128, 5000
# Sites differ so much in the spread of their scores while their highest impostors do not.
_SPREAD_TOLERANCE = 1.2
# In one room and light, impostors may score so many deviations higher than where it was measured.
_ONE_VIEW = 1.5
_SILENT = Calibration(mean=0, deviation=1, separation=0)


class CueScorer:
    """One cue at one site. `seen` gives its cohort; `passing` adds tracks for camera means."""

    def __init__(
        self,
        active: ActiveCue,
        seen: Entries,
        site: SiteCalibration,
        training: Entries | None = None,
        passing: Entries | None = None,
    ) -> None:
        adapts = active.settings.adapt
        means: Mapping[str, Sequence[float]] = site.camera_means.get(active.fingerprint, {})
        self.active, self._seen, self._means = active, seen, None
        if training and adapts and active.cue.is_vector:
            means = {**means_by_camera(training), **means}
        if training is None and adapts:
            training = seen.take(np.arange(min(len(seen), _FIT_TEMPLATES)))
        if site.fitted and (state := site.fitted.get(active.fit_key)):
            self.cue = restored(active.cue, state)
        else:
            self.cue = training.fitted(active.cue) if training else active.cue
        if adapts and self.cue.is_vector:
            self._means = CameraMeans(seen, passing or seen, means)
        self._centred = WeakKeyDictionary[Entries, Centred]()
        firsts = np.unique(seen.people, return_index=True)[1]
        spread = np.linspace(0, len(firsts) - 1, min(len(firsts), _COHORT_PEOPLE)).astype(int)
        self.cohort = seen.take(firsts[spread])
        self.known = site.cues.get(active.fingerprint) or self.cue.calibration
        self.calibration = self.known or _SILENT
        self.paired = self.cohort.take(np.arange(min(len(self.cohort), _PAIRED_PEOPLE)))
        self.impostors = np.full((len(self.paired),) * 2, np.nan, np.float32)
        """The scores of some of the cohort against each other."""
        if len(self.paired) > 1:
            self.impostors[:] = self.compare(self.paired, self.paired).values
            np.fill_diagonal(self.impostors, np.nan)

    def fit_scale(self, is_alone: bool) -> None:
        """Follow the spread of the cohort's impostor scores, or calibrate by them alone."""
        impostors = self.impostors[np.isfinite(self.impostors)]
        if len(self.cohort) < SMALLEST_COHORT or not len(impostors):
            return
        if self.known and self.cue.scores_are_ratios:
            return
        if self.known:
            shipped, weight = self.known.deviation, shrinkage_weight(len(self.cohort))
            measured = max(shipped + weight * (float(impostors.std()) - shipped), 1e-6)
            deviation = min(
                max(shipped, measured / _SPREAD_TOLERANCE), measured * _SPREAD_TOLERANCE
            )
            self.calibration = self.known.model_copy(update={"deviation": deviation})
            return
        people = self._seen.people
        later = np.flatnonzero(np.diff(people, prepend=-1) == 0)
        later = later[np.unique(people[later], return_index=True)[1]][:_PAIRED_PEOPLE]
        repeats = (self._seen.take(later), self._seen.take(later - 1))
        genuine = self.compare(*repeats).values.diagonal() if len(later) else np.empty(0)
        self.calibration = unproven_calibration(impostors, genuine[np.isfinite(genuine)], is_alone)

    def centred(self, entries: Entries) -> Centred:
        """A vector cue's templates, as they are compared."""
        if not self._means:
            return Centred(entries.templates.unit, *np.ones((2, len(entries)), np.float32))
        if entries not in self._centred:
            self._centred[entries] = self._means.removed_from(entries)
        return self._centred[entries]

    def queries(self, probes: Entries) -> Templates:
        """What to look up in an index, whose templates are as they were stored."""
        if not self._means:
            return probes.templates
        return Templates(map(Template, self._means.whitened(self.centred(probes).vectors)))

    def compare(self, probes: Entries, gallery: Entries) -> Scores:
        if self._means:
            return Scores(self.centred(probes).vectors @ self.centred(gallery).vectors.T)
        return checked_scores(self.cue, probes.templates, gallery.templates)

    def pairs(self, probes: Entries, gallery: Entries, scores: Scores) -> Pairs:
        """The scores of probes × templates, normalised, with their side information."""
        standard = self._standard(probes, gallery, scores.values)
        if self.cohort:
            cohort = self.compare(probes, self.cohort).values
            if self.known and self.cue.scores_are_ratios:
                # On their own scale: few impostors may have a log-likelihood ratio much over zero.
                lowered = np.minimum(scores.values, t_norm(scores.values, cohort))
                standard = self._standard(probes, gallery, lowered)
            else:
                standard = t_norm(standard, self._standard(probes, self.cohort, cohort))
        quality = probes.templates.quality[:, None] * gallery.templates.quality
        quality = quality if scores.support is None else quality * scores.support
        return Pairs(standard, np.sqrt(quality), probes.same_camera(gallery) > 0)

    def _standard(self, probes: Entries, gallery: Entries, scores: Floats) -> Floats:
        mean, deviation = self.calibration.mean, np.float32(self.calibration.deviation)
        if not (self._means and self.known):
            return np.asarray((scores - mean) / deviation)
        # Impostors' mean cosine comes from what is left of the means.
        ours, theirs = self.centred(probes), self.centred(gallery)
        shared = mean * np.outer(ours.site_left, theirs.site_left)
        view = np.outer(ours.camera_left, theirs.camera_left) * probes.same_camera(gallery)
        # As for any correlation, the spread about a mean of r goes with 1 − r².
        spread = deviation * (1 - np.minimum(shared, mean) ** 2).clip(0.1)
        return np.asarray((scores - shared - _ONE_VIEW * deviation * view) / spread)


class Scorer:
    """A `CueScorer` for each cue. The first `known` of `seen`, or all, give the cohort."""

    def __init__(
        self,
        pipeline: Pipeline,
        seen: Sequence[Probe],
        people: Integers,
        site: SiteCalibration,
        training: Mapping[str, Entries] | None = None,
        known: int | None = None,
    ) -> None:
        self.pipeline, self.site = pipeline, site
        self.cues: dict[str, CueScorer] = {}
        self.failures: dict[str, str] = {}
        for active in pipeline.cues:
            own = Entries.of(active.name, seen[:known], people[:known])
            passing = Entries.of(active.name, seen, people) if seen[:known] != seen else None
            trained = training[active.name] if training else None
            try:
                self.cues[active.name] = CueScorer(active, own, site, trained, passing)
            except Exception as error:
                self.failures[active.name] = f"failed: {explain(error)}"
                log.warning("cue '%s' %s", active.name, self.failures[active.name])
        most = max((len(each.cohort) for each in self.cues.values()), default=0)
        is_alone = not any(c.known and 2 * len(c.cohort) > most for c in self.cues.values())
        for each in self.cues.values():
            each.fit_scale(is_alone)
        self.correlations = {
            (first, second): _correlation(self.cues[first], self.cues[second])
            for first, second in itertools.permutations(self.cues, 2)
        }


def _correlation(first: CueScorer, second: CueScorer) -> float:
    if first.active.fingerprint == second.active.fingerprint:
        return 1.0
    _, *own = np.intersect1d(first.paired.people, second.paired.people, return_indices=True)
    cells = (each.impostors[np.ix_(at, at)] for each, at in zip((first, second), own, strict=True))
    # Variants of one cue are known to err together before a cohort can show it.
    return max(correlation(*cells), 0.6 if first.active.kind == second.active.kind else 0)


def with_camera_means(
    site: SiteCalibration, cues: Sequence[ActiveCue], seen: Mapping[str, Entries]
) -> SiteCalibration:
    """Add each vector cue's mean at each camera that has seen enough people."""
    means = dict(site.camera_means)
    for cue in cues:
        if cue.cue.is_vector and (found := means_by_camera(seen[cue.name])):
            means[cue.fingerprint] = means.get(cue.fingerprint, {}) | found
    return site.model_copy(update={"camera_means": means})
