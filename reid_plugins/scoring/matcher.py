"""Matches probes against a set of people: normalises, calibrates, fuses and decides."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.errors import ConfigError, ReidError, explain, reported_as
from ..contracts.template import Template
from ..host.config import Config
from .calibrating import SMALLEST_COHORT, CueEvidence, freshness, to_evidence
from .deciding import WORTH_A_LOOK, to_match
from .entries import Entries, Probe
from .fusing import Fused
from .result import Match
from .scorer import Scorer

log = logging.getLogger(__name__)
# A cue whose templates last no longer than this goes by what is worn.
_WORN_SECONDS = 7 * 86400
Failures = dict[tuple[str, int], str]
"""Why a cue could not compare a probe, by the cue's name and the probe's row."""


class Matcher:
    """Holds `references` to match against. `owners` gives each one's index in `names`."""

    def __init__(
        self,
        scorer: Scorer,
        names: Sequence[str],
        references: Sequence[Probe],
        owners: Integers | None = None,
    ) -> None:
        self.scorer, self.names, self._pipeline = scorer, names, scorer.pipeline
        self.gallery = {cue: Entries.of(cue, references, owners) for cue in scorer.cues}
        self._reranked: dict[tuple[str, Template], Floats] = {}

    def rerank_for(self, probes: Sequence[Probe]) -> None:
        """From now on, these probes' candidates come in k-reciprocal order."""
        from .reranking import rerank

        for name, cue in self.scorer.cues.items():
            if cue.cue.is_vector and self.gallery[name] and (own := Entries.of(name, probes)):
                rows = rerank(cue.centred(own).vectors, cue.centred(self.gallery[name]).vectors)
                self._reranked |= {(name, t): r for t, r in zip(own.templates, rows, strict=True)}

    def fuse(
        self, probes: Sequence[Probe], reranked: bool = False, failures: Failures | None = None
    ) -> Fused:
        """Score and fuse. `reranked` scores serve only to order: each may be another person's."""
        shape, partials = (len(probes), len(self.names)), {}
        for name, gallery in self.gallery.items():
            if not (gallery and (own := Entries.of(name, probes))):
                continue
            try:
                partials[name] = self._partial(name, own, shape, reranked)
            except ReidError:
                raise
            except Exception:
                # One probe on which the cue raises must not cost the others their evidence.
                found = {} if failures is None else failures
                if own := own.take(self._usable(name, own, probes, found)):
                    partials[name] = self._partial(name, own, shape, reranked)
        learned = self.scorer.site.weights.get("evidence", {})
        weights = {
            c.name: c.settings.weight * learned.get(c.fingerprint, 1) for c in self._pipeline.cues
        }
        return Fused(shape, partials, weights, self.scorer.correlations)

    def order(self, fused: Fused) -> Floats:
        """The fusion rule's score for each of probes × people."""
        fusion, rule, cues = self._pipeline.config.fusion, self._pipeline.rule, self._pipeline.cues
        stored = self.scorer.site.weights.get(fusion.rule, {}) if rule.learns else {}
        learned = {cue.name: stored[cue.fingerprint] for cue in cues if cue.fingerprint in stored}
        if rule.learns and not learned:
            raise ConfigError(
                f"the rule '{fusion.rule}' learns its weights: run `reid calibrate` first"
            )
        with reported_as(ReidError, f"the rule '{fusion.rule}' failed"):
            return fused.order(rule, fusion, learned)

    def match(
        self,
        probes: Sequence[Probe],
        top: int,
        eligible: Mask | None = None,
        people: int = 0,
        config: Config | None = None,
    ) -> list[Match]:
        """Decide on each probe. `eligible` is probes × names; `people` is the gallery's size."""
        config, people, failures = (
            config or self._pipeline.config,
            people or len(self.names),
            Failures(),
        )
        fused = self.fuse(probes, failures=failures)
        order = self.order(self.fuse(probes, reranked=True) if self._reranked else fused)
        order = order if eligible is None else np.where(eligible, order, np.nan)
        matches, ageless = [], None
        for row, probe in enumerate(probes):
            rest = row, order[row], top, self._silences(probe, row, fused, failures), config, people
            match = to_match(probe.source, self.names, fused, *rest)
            if match.decision == "undecided" and (age := self._age(probe, order[row])):
                ageless = ageless or self.fuse([replace(each, time=math.nan) for each in probes])
                if to_match(probe.source, self.names, ageless, *rest).identity:
                    match = replace(match, reason=age)
            if not match.identity and (change := self._change(match, fused, row, order[row])):
                match = replace(match, reason=change)
            matches.append(replace(match, body=probe.body, box=probe.box))
        return matches

    def _partial(
        self, name: str, probes: Entries, shape: tuple[int, int], reranked: bool
    ) -> CueEvidence:
        cue, gallery = self.scorer.cues[name], self.gallery[name]
        scores, lifetime = cue.compare(probes, gallery), cue.active.lifetime
        if reranked and (name, probes.templates[0]) in self._reranked:
            # Each probe's scores are dealt out anew, in the re-ranked order.
            order = np.argsort([self._reranked[name, each] for each in probes.templates], axis=1)
            np.put_along_axis(scores.values, order, np.sort(scores.values, axis=1), axis=1)
        times = probes.times[:1] if (probes.times == probes.times[0]).all() else probes.times
        fresh = freshness(times[:, None] - gallery.times, lifetime)
        columns, starts = np.unique(gallery.people, return_index=True)
        pairs = cue.pairs(probes, gallery, scores)
        found = to_evidence(
            self._pipeline.host, cue.calibration, scores.values, pairs, fresh, starts
        )
        return found.placed(probes.people, columns, shape)

    def _usable(
        self, name: str, own: Entries, probes: Sequence[Probe], failures: Failures
    ) -> Integers:
        for index, row in enumerate(own.people.tolist()):
            try:
                self._partial(name, own.take(np.array([index])), (row + 1, len(self.names)), False)
            except Exception as error:
                failures[name, row] = f"failed: {explain(error)}"
                log.warning("%s: cue '%s' %s", probes[row].source, name, failures[name, row])
        return np.flatnonzero([(name, row) not in failures for row in own.people.tolist()])

    def _age(self, probe: Probe, order: Floats) -> str | None:
        """Says which of the first candidate's templates have aged, if any have."""
        for name, gallery in self.gallery.items():
            ages = abs(probe.time - gallery.times[gallery.people == np.nanargmax(order)])
            is_used = len(ages) and isinstance(probe.results.get(name), Template)
            if is_used and ages.min() > self.scorer.cues[name].active.lifetime / 100:
                hours = ages.min() / 3600
                age = f"{hours / 24:.0f} days" if hours >= 48 else f"{hours:.1f} hours"
                return (
                    f"The first candidate's {name} template is {age} old, and at that age this "
                    "likeness is too weak for a name: enroll them again."
                )
        return None

    def _change(self, match: Match, fused: Fused, row: int, order: Floats) -> str | None:
        """Says so if a change of clothes may be why there is no name."""
        terms = {n: t[row, ~np.isnan(order)] for n, t in fused.terms.items()}
        terms = {name: own for name, own in terms.items() if own.any()}
        worn = [name for name in terms if self.scorer.cues[name].active.lifetime <= _WORN_SECONDS]
        if not worn:
            return None
        lasting = {name: own for name, own in terms.items() if name not in worn}
        body = sum(lasting.values(), 0 * terms[worn[0]])
        best, clothes = body.argmax(), sum(terms[name] for name in worn)
        if body[best] >= WORTH_A_LOOK and np.asarray(clothes)[best] < 0:
            alike = " and ".join(name for name, own in lasting.items() if own[best] > 0.5)
            return (
                f"By {alike or 'the body'} this is like someone in the gallery, but the clothes "
                "differ: they may have changed clothes."
            )
        if match.decision == "unknown" and body[best] > -WORTH_A_LOOK / 2:
            return (
                "Nobody in the gallery is dressed like this person. There is little else to go by, "
                "so it may also be someone who has changed clothes."
            )
        return None

    def _silences(self, probe: Probe, row: int, fused: Fused, failures: Failures) -> dict[str, str]:
        """Why each cue that gives this probe no evidence does not."""
        reasons, stated = {}, self.scorer.failures | probe.abstentions
        for name in (cue.name for cue in self._pipeline.cues):
            if reason := stated.get(name) or failures.get((name, row)):
                reasons[name] = reason
            elif not self.names:
                continue
            elif not self.gallery[name]:
                reasons[name] = (
                    "nobody enrolled has this cue; if it is new, run `reid gallery reindex`"
                )
            elif name not in fused.scores or np.isnan(fused.scores[name][row]).all():
                reasons[name] = "cannot be compared with any enrolled template"
            elif not (cue := self.scorer.cues[name]).known and len(cue.cohort) < SMALLEST_COHORT:
                reasons[name] = (
                    f"adds no evidence: it has no calibration, and only {len(cue.cohort)} of the "
                    f"{SMALLEST_COHORT} enrolled people that could stand in for one"
                )
        return reasons
