"""`fuse`: calibrates and fuses partial scores, ours or other systems'."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.calibrator import Pairs
from ..contracts.errors import ConfigError
from ..host.config import Config, ConfigSource, load_config
from ..host.plugins import Host
from ..scoring.calibrating import (
    SMALLEST_COHORT,
    CueEvidence,
    fit_calibration,
    to_evidence,
    unproven_calibration,
)
from ..scoring.deciding import to_match
from ..scoring.fusing import Fused, correlation, learned_weights
from ..scoring.normalising import t_norm
from ..scoring.result import Match
from .metrics import rank
from .score_files import read_scores
from .score_table import ScoreTable
from .site_calibration import FEWEST_PEOPLE, sampled

_SILENT = f"adds no evidence: that takes {SMALLEST_COHORT} candidates, or the truth"
_ABSENT = "cannot be compared with any enrolled template"


@dataclass(frozen=True)
class Fusing:
    matches: list[Match]
    figures: dict[str, Any] | None
    """As `evaluate` gives them, if the files say who the probes are."""


def fuse(
    paths: Iterable[str | os.PathLike[str]] | Mapping[str, ArrayLike],
    config: ConfigSource = None,
    *,
    probes: Sequence[str] | None = None,
    candidates: Sequence[str] | None = None,
    truth: Sequence[str | None] | None = None,
    top: int = 5,
    host: Host | None = None,
) -> Fusing:
    """Fuse partial scores: in CSV files, or as a matrix of probes × candidates for each cue.

    `probes` and `candidates` name the matrices' rows and columns, unless they are data frames, and
    `truth` says who each probe is. With a truth, each half of the people is calibrated on the other
    half, and the result has `figures` beside its `matches`.
    """
    if isinstance(paths, Mapping):
        table = ScoreTable.of_matrices(paths, probes, candidates, truth)
    else:
        table = read_scores([paths] if isinstance(paths, str | os.PathLike) else paths)
    table.check_names()
    return _fused(table.as_similarities(), load_config(config), top, host or Host())


def _fused(table: ScoreTable, settings: Config, top: int, host: Host) -> Fusing:
    rule, names = host.rules.build(settings.fusion.rule), table.candidates
    truth = np.array([table.truth.get(probe, "") for probe in table.probes])
    same = truth[:, None] == np.array(names)
    folds = np.where(truth == "", 2, np.unique(truth, return_inverse=True)[1] % 2)
    weights = {name: cue.weight for name, cue in (settings.cues or {}).items()}
    impostors = {name: _impostors(scores) for name, scores in table.scores.items()}
    correlations = {
        (first, second): correlation(impostors[first], impostors[second])
        for first, second in itertools.permutations(impostors, 2)
    }
    order, matches = np.empty(same.shape), dict[int, Match]()
    for fold in np.unique(folds):
        labelled = np.flatnonzero((folds != fold) & (truth != ""))
        partials = {
            name: _partial(host, settings, scores, impostors[name], labelled, same[labelled])
            for name, scores in table.scores.items()
        }
        fused, learned = Fused(same.shape, partials, weights, correlations), dict[str, float]()
        taught = same & (folds != fold)[:, None]
        if taught.any(axis=0).sum() >= FEWEST_PEOPLE // 2:
            found = learned_weights(fused.for_rule(settings.fusion, {}), taught)
            own = {name: weights.get(name, 1) * w for name, w in zip(partials, found, strict=True)}
            fused = Fused(same.shape, partials, own, correlations)
            if rule.learns:
                found = rule.learn(fused.for_rule(settings.fusion, {}), taught)
                learned = dict(zip(partials, found, strict=True))
        elif rule.learns:
            raise ConfigError(f"a learned rule needs the truth of {FEWEST_PEOPLE} people or more")
        order[folds == fold] = fused.order(rule, settings.fusion, learned)[folds == fold]
        for row in np.flatnonzero(folds == fold).tolist():
            silent = {
                name: _ABSENT if np.isnan(each.score[row]).all() else _SILENT
                for name, each in partials.items()
                if np.isnan(each.score[row]).all()
                or not (len(names) >= SMALLEST_COHORT or each.strength.any())
            }
            rest = order[row], top, silent, settings, len(names)
            matches[row] = to_match(table.probes[row], names, fused, row, *rest)
    figures = None
    # A lone candidate would always come first.
    if same.any() and len(names) > 1:
        rankings = {n: rank(s, truth, table.candidates) for n, s in table.scores.items()}
        cues = {name: each.summary() for name, each in rankings.items()}
        figures = rank(order, truth, table.candidates).summary() | {"cues": cues}
    return Fusing([matches[row] for row in sorted(matches)], figures)


def _impostors(scores: Floats) -> Floats:
    """Without each probe's best score, which may be a true match."""
    is_best = np.arange(scores.shape[1]) == np.fmax(scores, -np.inf).argmax(axis=1)[:, None]
    return np.where(is_best, np.nan, scores)


def _partial(
    host: Host, config: Config, scores: Floats, impostors: Floats, labelled: Integers, same: Mask
) -> CueEvidence:
    """With no gallery to draw a cohort from, the candidates are the cohort."""
    finite = impostors[np.isfinite(impostors)]
    known = unproven_calibration(finite if len(finite) else np.zeros(1), np.empty(0), is_alone=True)
    standard = (scores - known.mean) / known.deviation
    pairs = Pairs(t_norm(standard, standard), np.ones(scores.shape), np.zeros(scores.shape, bool))
    if (
        people := int((same & np.isfinite(scores[labelled])).any(axis=0).sum())
    ) >= FEWEST_PEOPLE // 2:
        known = known.model_copy(update={"reliability": 0.9})
        known = fit_calibration(
            host, config.calibrator, known, *sampled(pairs.take(labelled), same), people
        )
    elif scores.shape[1] < SMALLEST_COHORT:
        known = known.model_copy(update={"separation": 0})
    return to_evidence(host, known, scores, pairs)
