"""Probes against one state of a gallery."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..contracts.arrays import Floats, Integers
from ..contracts.observation import Observation
from ..contracts.template import Abstention, Template, Templates
from ..cues import Description
from ..errors import ConfigError, ReidError, explain
from ..pipeline import Pipeline
from .decision import decide
from .discount import expected_correlation
from .evidence import SMALLEST_COHORT
from .fusing import Fused
from .panel import Panel, Seat, order_of
from .result import Candidate, Match, Term
from .scoring import COHORT_PEOPLE, Entries, PersonScores, Scorer
from .site import SiteCalibration

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Probe:
    """An observation once described; it no longer holds the pixels."""

    source: str
    camera: str | None
    time: float
    results: Mapping[str, Description]

    @classmethod
    def of(
        cls, observation: Observation, results: Mapping[str, Description], now: float
    ) -> "Probe":
        time = now if observation.time is None else observation.time
        return cls(observation.source, observation.camera, time, results)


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
        self._out: dict[str, str] = {}
        seats = {}
        spread = np.linspace(0, len(names) - 1, min(len(names), COHORT_PEOPLE)).round().astype(int)
        for active in pipeline.cues:
            name, settings = active.name, active.settings
            if not gallery[name]:
                self._out[name] = (
                    "nobody enrolled has a template of this cue; if it is new, run `reid gallery reindex`"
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
                cohort_people, cohort = scorer.cohort(spread)
            except Exception as error:
                self._out[name] = f"failed: {explain(error)}"
                log.warning("cue '%s' %s", name, self._out[name])
                continue
            self._scorers[name] = scorer
            calibration = site.cues.get(active.fingerprint) or scorer.cue.calibration
            seats[name] = Seat(
                scorer.people, scorer.counts, cohort, cohort_people, calibration, settings.weight
            )
        expected = {
            (first.name, second.name): expected_correlation(first, second)
            for first, second in itertools.combinations(pipeline.cues, 2)
        }
        self.panel = Panel(seats, len(names), expected)

    def score(self, probes: Sequence[Probe]) -> Scored:
        scored = Scored()
        for name in self._scorers:
            rows, entries = entries_of(name, probes, np.zeros(len(probes), int))
            # A second pass, without the probes on which the cue raises.
            for _ in range(2):
                if not entries:
                    break
                try:
                    scored.scores[name] = rows, self._score(name, entries)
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

    def match(self, probes: Sequence[Probe], top: int) -> list[Match]:
        if not self.names:
            return [Match(p.source, "unknown", None, 0.0, [], _abstentions(p)) for p in probes]
        scored = self.score(probes)
        fused = self.panel.fuse(len(probes), scored.scores)
        order = self.order(fused)
        return [
            self._answer(probe, row, fused, _first(order[row], top), scored)
            for row, probe in enumerate(probes)
        ]

    def _score(self, name: str, entries: Entries) -> PersonScores:
        return self._scorers[name].score(
            entries, self.panel.calibrators[name].standardise.deviation
        )

    def _answer(
        self, probe: Probe, row: int, fused: Fused, leaders: Integers, scored: Scored
    ) -> Match:
        candidates = []
        for person in leaders:
            terms = {
                name: Term(
                    _rounded(fused.partials[i].score[row, person]),
                    _rounded(fused.terms[i, row, person]),
                )
                for i, name in enumerate(fused.cues)
                if fused.present[i, row, person]
            }
            total = _rounded(sum(term.evidence for term in terms.values()))
            candidates.append(Candidate(self.names[person], total, terms))
        abstained = _abstentions(probe)
        for active in self._pipeline.cues:
            if active.name not in abstained and (
                reason := self._silence(active.name, row, fused, scored)
            ):
                abstained[active.name] = reason
        decision, probability = decide(fused, row, int(leaders[0]), self._pipeline.config)
        for active in self._pipeline.cues:
            if active.settings.required:
                if active.name in abstained:
                    decision = "undecided"
                elif decision == "match" and active.name not in candidates[0].cues:
                    decision = "undecided"
                    abstained[active.name] = (
                        "required, but the first candidate has no such template"
                    )
        identity = candidates[0].identity if decision == "match" else None
        return Match(probe.source, decision, identity, _rounded(probability), candidates, abstained)

    def _silence(self, name: str, row: int, fused: Fused, scored: Scored) -> str | None:
        """Why a cue that described the probe gives no evidence all the same."""
        if reason := self._out.get(name) or scored.failures.get((name, row)):
            return reason
        if name not in fused.cues or not fused.present[fused.cues.index(name), row].any():
            return "cannot be compared with any enrolled template"
        if self.panel.calibrators[name].is_silent:
            return (
                f"adds no evidence: it has no calibration, and only {len(self._scorers[name].people)}"
                f" of the {SMALLEST_COHORT} enrolled people that could stand in for one"
            )
        return None


def _abstentions(probe: Probe) -> dict[str, str]:
    return {name: r.reason for name, r in probe.results.items() if isinstance(r, Abstention)}


def _first(order: Floats, count: int) -> Integers:
    chosen = np.argpartition(-order, count)[:count] if count < len(order) else np.arange(len(order))
    return np.asarray(chosen[np.lexsort((chosen, -order[chosen]))])


def _rounded(value: float) -> float:
    return round(float(value), 4) + 0.0
