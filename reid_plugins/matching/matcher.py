"""Probes against one state of a gallery."""

import copy
import itertools
import logging
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..config import Config
from ..contracts.arrays import Floats, Integers
from ..contracts.cue import Cue
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Template, Templates
from ..cues import ActiveCue, Description
from ..errors import ConfigError, ReidError, explain
from ..pipeline import Pipeline
from .answering import answer
from .discount import expected_correlation
from .fusing import Fused
from .panel import Panel, Seat, order_of
from .result import Match
from .scoring import COHORT_PEOPLE, Entries, PersonScores, Scorer
from .site import Apart, SiteCalibration

log = logging.getLogger(__name__)
_FEWEST_PAIRS = 5


@dataclass(frozen=True)
class Probe:
    """An observation once described; it no longer holds the pixels."""

    source: str
    camera: str | None
    time: float
    results: Mapping[str, Description]
    body: int | None = None
    box: tuple[int, int, int, int] | None = None

    @classmethod
    def of(
        cls, observation: Observation, results: Mapping[str, Description], now: float
    ) -> "Probe":
        time = now if observation.time is None else observation.time
        place = observation.body, observation.box
        return cls(observation.source, observation.camera, time, results, *place)


def entries_of(cue: str, probes: Sequence[Probe], people: Integers) -> tuple[Integers, Entries]:
    """Which of the probes have a template of this cue, and those templates."""
    found = {
        i: t for i, probe in enumerate(probes) if isinstance(t := probe.results.get(cue), Template)
    }
    rows = np.array(list(found), int)
    times = np.array([probes[row].time for row in rows], float)
    cameras = [probes[row].camera for row in rows]
    return rows, Entries(Templates(found.values()), people[rows], times, cameras)


@dataclass
class Scored:
    """A batch of probes after scoring."""

    scores: dict[str, tuple[Integers, PersonScores]] = field(default_factory=dict)
    failures: dict[tuple[str, int], str] = field(default_factory=dict)


class Matcher:
    def __init__(
        self,
        pipeline: Pipeline,
        names: Sequence[str],
        gallery: Mapping[str, Entries],
        site: SiteCalibration,
        training: Mapping[str, Entries] | None = None,
    ) -> None:
        self.names, self._pipeline, self._site = names, pipeline, site
        self._scorers: dict[str, Scorer] = {}
        self._cohorts: dict[str, Entries] = {}
        self._listed: dict[str, Scorer] = {}
        self._out: dict[str, str] = {}
        self._reranks, seats = False, {}
        spread = np.linspace(0, len(names) - 1, min(len(names), COHORT_PEOPLE)).round().astype(int)
        for active in pipeline.cues:
            name, settings = active.name, active.settings
            if not gallery[name]:
                self._out[name] = (
                    "nobody enrolled has this cue; if it is new, run `reid gallery reindex`"
                )
                continue
            try:
                own_training = training[name] if training else None
                scorer = Scorer(
                    active.cue,
                    gallery[name],
                    active.lifetime,
                    settings.adapt,
                    own_training,
                    site.camera_means.get(active.fingerprint, {}),
                )
                members, cohort = scorer.cohort(spread)
            except Exception as error:
                self._out[name] = f"failed: {explain(error)}"
                log.warning("cue '%s' %s", name, self._out[name])
                continue
            self._scorers[name], self._cohorts[name] = scorer, members
            calibration = scorer.cue.calibration
            if calibration and (apart := site.apart.get(active.fingerprint)):
                calibration = apart.applied_to(calibration)
            calibration = site.cues.get(active.fingerprint) or calibration
            seats[name] = Seat(
                scorer.people,
                scorer.counts,
                cohort,
                members.people,
                calibration,
                settings.weight,
                tail_pairs=scorer.shared_cameras(members.people),
            )
        expected = {
            (first.name, second.name): expected_correlation(first, second)
            for first, second in itertools.combinations(pipeline.cues, 2)
        }
        self.panel = Panel(seats, len(names), expected)

    def queries(self, probes: Sequence[Probe]) -> dict[ActiveCue, tuple[Integers, Cue, Templates]]:
        """For each cue's index: which probes ask, the cue as fitted, and what they ask for."""
        asked = {}
        for cue in self._pipeline.cues:
            rows, entries = entries_of(cue.name, probes, np.zeros(len(probes), int))
            if entries and (scorer := self._scorers.get(cue.name)):
                asked[cue] = rows, scorer.cue, scorer.queries(entries)
        return asked

    def extended(self, names: Sequence[str], more: Mapping[str, Entries]) -> tuple[Self, Integers]:
        """With shortlisted people after its own; also where each was already, or else -1."""
        columns = {name: column for column, name in enumerate(self.names)}
        twins = np.array([columns.get(name, -1) for name in names], int)
        other, seats = copy.copy(self), {}
        other.names, other._listed = [*self.names, *names], {}
        for name, scorer in self._scorers.items():
            if more.get(name):
                listed = other._listed[name] = scorer.over(more[name])
                members = self._cohorts[name]
                is_self = members.people[:, None] == twins[listed.people]
                cohort = np.where(is_self, np.nan, listed.against(members))
                seats[name] = listed.people, listed.counts, cohort
        other.panel = self.panel.extended(twins, seats)
        return other, twins

    def rerank_for(self, probes: Sequence[Probe]) -> None:
        """From now on, these probes' candidates come in k-reciprocal order."""
        self._reranks = True
        for name, scorer in self._scorers.items():
            scorer.rerank_for(entries_of(name, probes, np.zeros(len(probes), int))[1])

    def score(self, probes: Sequence[Probe], reranked: bool = False) -> Scored:
        """`reranked` scores are only for ordering: each may be another person's."""
        scored = Scored()
        for name in self._scorers:
            rows, entries = entries_of(name, probes, np.zeros(len(probes), int))
            # A second pass, without the probes on which the cue raises.
            for _ in range(2):
                if not entries:
                    break
                try:
                    scored.scores[name] = rows, self._score(name, entries, reranked)
                    break
                except Exception:
                    usable = []
                    for index, row in enumerate(rows):
                        try:
                            self._score(name, entries.take(np.array([index])))
                            usable.append(index)
                        except Exception as error:
                            reason = scored.failures[name, row] = f"failed: {explain(error)}"
                            log.warning("%s: cue '%s' %s", probes[row].source, name, reason)
                    rows, entries = rows[usable], entries.take(np.array(usable, int))
        return scored

    def order(self, fused: Fused) -> Floats:
        """The fusion rule's scores."""
        fusion, rule = self._pipeline.config.fusion, self._pipeline.rule
        by_fingerprint = self._site.weights.get(fusion.rule, {})
        learned = {
            c.name: by_fingerprint[c.fingerprint]
            for c in self._pipeline.cues
            if c.fingerprint in by_fingerprint
        }
        if rule.learns and not learned:
            raise ConfigError(
                f"the rule '{fusion.rule}' learns its weights: run `reid calibrate` first"
            )
        try:
            return order_of(fused, rule, fusion, learned)
        except Exception as error:
            raise ReidError(f"the rule '{fusion.rule}' failed: {explain(error)}") from error

    def apart(self, pairs: Sequence[tuple[Probe, Probe]]) -> dict[str, Apart]:
        """By fingerprint, from pairs of probes that are known to be two people."""
        found = {}
        for cue in self._pipeline.cues:
            own = [
                p for p in pairs if all(isinstance(e.results.get(cue.name), Template) for e in p)
            ]
            if len(own) >= _FEWEST_PAIRS and cue.name in self._scorers:
                nobody = np.zeros(len(own), int)
                sides = (entries_of(cue.name, side, nobody)[1] for side in zip(*own, strict=True))
                scores = self._scorers[cue.name].between(*sides)
                if len(scores := scores[np.isfinite(scores)]) >= _FEWEST_PAIRS:
                    people = min(len(scores), len({id(each) for pair in own for each in pair}))
                    found[cue.fingerprint] = Apart(
                        people=people, mean=scores.mean(), deviation=scores.std()
                    )
        return found

    def match(
        self,
        probes: Sequence[Probe],
        top: int,
        ruled_out: Container[str] = (),
        config: Config | None = None,
        crowd: Floats | None = None,
    ) -> list[Match]:
        """These probes cannot be anyone `ruled_out`. `config` stands in for the pipeline's.

        `crowd` says, for probes × people, how many of a large gallery each stands for.
        """
        is_barred = np.zeros((len(probes), len(self.names)), bool) if crowd is None else crowd == 0
        if ruled_out:
            is_barred |= np.array([name in ruled_out for name in self.names], bool)
        if is_barred.all():
            return [
                Match(p.source, "unknown", None, 0.0, [], _abstentions(p), body=p.body, box=p.box)
                for p in probes
            ]
        scored = self.score(probes)
        fused = self.panel.fuse(len(probes), scored.scores, crowd)
        ranked = fused
        if self._reranks:
            ranked = self.panel.fuse(len(probes), self.score(probes, reranked=True).scores, crowd)
        # Above the barred, also where a rule cannot say.
        order = self.order(ranked).clip(np.finfo(float).min)
        fused.total[is_barred] = order[is_barred] = -np.inf
        matches = [
            answer(
                probe.source,
                self.names,
                fused,
                row,
                order[row],
                min(top, int((~is_barred[row]).sum()) or 1),
                self._silences(probe, row, fused, scored),
                config or self._pipeline.config,
            )
            for row, probe in enumerate(probes)
        ]
        return [replace(m, body=p.body, box=p.box) for m, p in zip(matches, probes, strict=True)]

    def _score(self, name: str, entries: Entries, reranked: bool = False) -> PersonScores:
        deviation = self.panel.calibrators[name].standardise.deviation
        scores = self._scorers[name].score(entries, deviation, reranked)
        listed = self._listed.get(name)
        return scores.beside(listed.score(entries, deviation)) if listed else scores

    def _silences(self, probe: Probe, row: int, fused: Fused, scored: Scored) -> dict[str, str]:
        failures = {name: why for (name, at), why in scored.failures.items() if at == row}
        reasons = self.panel.silences(fused, row) | self._out | failures | _abstentions(probe)
        return {cue.name: reasons[cue.name] for cue in self._pipeline.cues if cue.name in reasons}


def _abstentions(probe: Probe) -> dict[str, str]:
    return {name: r.reason for name, r in probe.results.items() if isinstance(r, Abstention)}
