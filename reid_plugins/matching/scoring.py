"""One cue's templates against a gallery: one score for each person."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.cue import Cue
from ..contracts.template import Scores, Template, Templates
from .adapting import PEOPLE_FOR_A_MEAN, SiteSpace, mean_of_people

COHORT_PEOPLE = 256
_FIT_TEMPLATES = 5000


@dataclass(frozen=True)
class Entries:
    """Templates with whose, when and where they are."""

    templates: Templates
    people: Integers
    times: Floats
    """NaN for a probe that is to count as fresh against every template."""
    cameras: Sequence[str | None]
    _fitted: dict[int, Cue] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.templates)

    def fitted(self, cue: Cue) -> Cue:
        """Made once, since many trials of a protocol may share their training entries."""
        if id(cue) not in self._fitted:
            self._fitted[id(cue)] = cue.fit(self.templates, self.people)
        return self._fitted[id(cue)]

    def take(self, rows: Integers) -> "Entries":
        cameras = [self.cameras[row] for row in rows]
        return Entries(self.templates.take(rows), self.people[rows], self.times[rows], cameras)


@dataclass(frozen=True)
class PersonScores:
    """Probes × people; the other arrays broadcast to `values`."""

    values: Floats
    quality: Floats
    """Of the pair, 0 to 1."""
    support: Floats
    freshness: Floats
    """The chance that the person's templates still hold, for their age."""
    elsewhere: Floats | float = 0
    """For pairs from two cameras: their quality, times the share of cohort pairs from one."""

    def beside(self, other: "PersonScores") -> "PersonScores":
        """The same probes against both sets of people."""
        both = (np.broadcast_arrays(*vars(each).values()) for each in (self, other))
        return PersonScores(*map(np.hstack, zip(*both, strict=True)))


def means_by_camera(entries: Entries) -> dict[str, Sequence[float]]:
    """Of the cameras that have seen enough people."""
    cameras, means = np.array(entries.cameras, object), dict[str, Sequence[float]]()
    for camera in {each for each in entries.cameras if each is not None}:
        own = cameras == camera
        if len(set(entries.people[own])) >= 2 * PEOPLE_FOR_A_MEAN:
            means[camera] = mean_of_people(
                entries.templates.unit[own], entries.people[own]
            ).tolist()
    return means


def checked_scores(cue: Cue, probes: Templates, gallery: Templates) -> Scores:
    result = cue.compare(probes, gallery)
    scores = result if isinstance(result, Scores) else Scores(result)
    values = np.asarray(scores.values, np.float32)
    if values.shape != (len(probes), len(gallery)) or np.isinf(values).any():
        raise ValueError("compare must give a probes × gallery matrix of finite numbers or NaN")
    return Scores(values, scores.support)


class Scorer:
    """`people` are those of the gallery's who have templates of this cue: the score columns."""

    def __init__(
        self,
        cue: Cue,
        gallery: Entries,
        lifetime: float,
        adapt: bool,
        training: Entries | None,
        camera_means: Mapping[str, Sequence[float]],
    ) -> None:
        self._hold(gallery)
        self._lifetime = lifetime
        shares = np.unique(self._cameras[self._starts], return_counts=True)[1] / len(self.people)
        self._one_camera_share = 1.0 if shares @ shares > 0.25 else float(shares @ shares)
        if training and adapt and cue.is_vector:
            camera_means = means_by_camera(training) | dict(camera_means)
        if training is None and adapt:
            training = self.gallery.take(np.arange(min(len(gallery), _FIT_TEMPLATES)))
        self.cue = training.fitted(cue) if training else cue
        self._space = None
        if adapt and self.cue.is_vector:
            own = self.gallery
            self._space = SiteSpace(own.templates.unit, own.people, own.cameras, camera_means)
            self._vectors = self._space(own.templates.unit, own.cameras)
        self._reranked: dict[Template, Floats] = {}

    def over(self, gallery: Entries) -> Self:
        """All that this one has learned, against other people."""
        other = copy.copy(self)
        other._hold(gallery)
        if self._space:
            other._vectors = self._space(other.gallery.templates.unit, other.gallery.cameras)
        return other

    def queries(self, probes: Entries) -> Templates:
        """What to compare with stored templates, so as to find about those that score highest."""
        if not self._space:
            return probes.templates
        adapted = self._space(probes.templates.unit, probes.cameras)
        return Templates(map(Template, self._space.damped(adapted)))

    def rerank_for(self, probes: Entries) -> None:
        """Finds the k-reciprocal order of these probes' scores, if this is a vector cue."""
        from .reranking import rerank

        if probes and self.cue.is_vector:
            ours, theirs = probes.templates.unit, self.gallery.templates.unit
            if self._space:
                ours, theirs = self._space(ours, probes.cameras), self._vectors
            self._reranked = dict(zip(probes.templates, rerank(ours, theirs), strict=True))

    def compare(self, probes: Entries) -> Scores:
        """Probes × templates."""
        if self._space:
            return Scores(self._space(probes.templates.unit, probes.cameras) @ self._vectors.T)
        return checked_scores(self.cue, probes.templates, self.gallery.templates)

    def between(self, first: Entries, second: Entries) -> Floats:
        """The score of each of `first` with its counterpart; neither need be enrolled."""
        if self._space:
            ours, theirs = (self._space(e.templates.unit, e.cameras) for e in (first, second))
            return np.asarray((ours * theirs).sum(axis=1))
        return checked_scores(self.cue, first.templates, second.templates).values.diagonal()

    def score(self, probes: Entries, deviation: float, reranked: bool = False) -> PersonScores:
        """Each person's best template; an older one has to beat a fresher one clearly."""
        scores = self.compare(probes)
        values, freshness = scores.values, np.ones((1, 1))
        if reranked and self._reranked:
            # Each probe's scores are dealt out anew. They then order people, and are never shown.
            order = np.argsort([self._reranked[each] for each in probes.templates], axis=1)
            np.put_along_axis(values, order, np.sort(values, axis=1), axis=1)
        if math.isfinite(self._lifetime):
            times = probes.times[:1] if (probes.times == probes.times[0]).all() else probes.times
            ages = np.nan_to_num(abs(times[:, None] - self.gallery.times) / self._lifetime)
            youngest = -self._best(-ages)
            freshness = np.exp(-youngest)
            if (behind := ages - np.repeat(youngest, self.counts, axis=1)).any():
                # One deviation is worth about three units of evidence, and one lifetime is one.
                values = values - (behind * deviation / 3).astype(np.float32)
        quality = probes.templates.quality[:, None] * self._quality
        support = np.ones((1, 1)) if scores.support is None else self._best(scores.support)
        elsewhere = quality * self._elsewhere(probes.cameras) if any(probes.cameras) else 0
        return PersonScores(self._best(values), quality, support, freshness, elsewhere)

    def _elsewhere(self, cameras: Sequence[str | None]) -> Floats:
        ours, theirs = np.unique(np.array([each or "" for each in cameras]), return_inverse=True)
        may_share = (ours[:, None] == self._cameras) | (ours[:, None] == "") | (self._cameras == "")
        return np.asarray(self._one_camera_share * (self._best(may_share)[theirs] == 0), np.float32)

    def shared_cameras(self, cohort_people: Integers) -> Mask:
        """Which of the cohort's pairs one camera saw; all, if too few were.

        Someone enrolled twice under two names is most often from two cameras, and is no look-alike.
        """
        firsts = self._cameras[self._starts]
        same = firsts[np.searchsorted(self.people, cohort_people), None] == firsts
        return np.asarray(same | (self._one_camera_share < 1))

    def cohort(self, preferred: Integers) -> tuple[Entries, Floats]:
        """Some people, and a template of each scored against everyone, less that template itself.

        The `preferred` people are taken first, so that different cues can be paired.
        """
        columns = np.argsort(~np.isin(self.people, preferred), kind="stable")[:COHORT_PEOPLE]
        rows = np.sort(self._starts[columns])
        values = self.compare(members := self.gallery.take(rows)).values.copy()
        values[np.arange(len(rows)), rows] = np.nan
        return members, self._best(values)

    def against(self, probes: Entries) -> Floats:
        """Probes × people, with no regard to age."""
        return self._best(self.compare(probes).values)

    def _hold(self, gallery: Entries) -> None:
        is_sorted = (np.diff(gallery.people) >= 0).all()
        self.gallery = (
            gallery if is_sorted else gallery.take(np.argsort(gallery.people, kind="stable"))
        )
        self.people, self._starts, self.counts = np.unique(
            self.gallery.people, return_index=True, return_counts=True
        )
        self._cameras = np.array([each or "" for each in self.gallery.cameras])
        self._quality = self._best(self.gallery.templates.quality[None])

    def _best(self, values: Floats) -> Floats:
        if len(self.people) == len(self.gallery):
            return values
        return np.asarray(np.fmax.reduceat(values, self._starts, axis=1))
