"""Fuses scores from files, ours or other systems', as the scores of cues would be."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config import ConfigSource, load_config
from ..contracts.arrays import Floats, Integers, Mask
from ..contracts.cue import Calibration
from ..errors import ConfigError
from ..host import Host
from ..matching.answering import answer
from ..matching.learning import learn_calibration, true_pairs
from ..matching.panel import Panel, Seat, order_of, partials_of
from ..matching.result import Match
from ..matching.scoring import COHORT_PEOPLE, PersonScores
from .calibrating import FEWEST_PEOPLE
from .metrics import rank
from .score_files import read_scores

_ONE = np.ones((1, 1))


@dataclass(frozen=True)
class Fusing:
    matches: list[Match]
    figures: dict[str, Any] | None
    """As `evaluate` gives them, if the files say who the probes are."""


def fuse(
    paths: Iterable[str | os.PathLike[str]],
    config: ConfigSource = None,
    *,
    top: int = 5,
    host: Host | None = None,
) -> Fusing:
    """Where the truth is given, each half of the people is calibrated on the other half."""
    settings, table = load_config(config), read_scores(paths)
    rule = (host or Host()).rules.load(settings.fusion.rule)()
    truth = np.array([table.truth.get(probe, "") for probe in table.probes])
    same = truth[:, None] == np.array(table.candidates)
    folds = np.where(truth == "", 2, np.unique(truth, return_inverse=True)[1] % 2)
    weights = {name: cue.weight for name, cue in (settings.cues or {}).items()}
    order, matches = np.empty(same.shape), dict[int, Match]()
    for fold in np.unique(folds):
        rows, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        known = _learned(table.scores, same, others)
        panel, learned = _panel(table.scores, known, weights), dict[str, float]()
        if rule.learns:
            if not known:
                raise ConfigError(
                    f"a learned rule needs the truth of {FEWEST_PEOPLE} people or more"
                )
            rehearsed = panel.fuse(len(others), _rows_of(table.scores, others))
            found = rule.learn(partials_of(rehearsed, settings.fusion, {}), same[others])
            learned = dict(zip(rehearsed.cues, found, strict=True))
        fused = panel.fuse(len(rows), _rows_of(table.scores, rows))
        order[rows] = order_of(fused, rule, settings.fusion, learned)
        for at, row in enumerate(rows.tolist()):
            silent = panel.silences(fused, at)
            matches[row] = answer(
                table.probes[row], table.candidates, fused, at, order[row], top, silent, settings
            )
    figures = None
    if same.any():
        rankings = {n: rank(s, truth, table.candidates) for n, s in table.scores.items()}
        cues = {name: each.summary() for name, each in rankings.items()}
        figures = rank(order, truth, table.candidates).summary() | {"cues": cues}
    return Fusing([matches[row] for row in sorted(matches)], figures)


def _rows_of(
    scores: Mapping[str, Floats], rows: Integers
) -> dict[str, tuple[Integers, PersonScores]]:
    return {
        name: (
            np.arange(len(rows)),
            PersonScores(values[rows].astype(np.float32), _ONE, _ONE, _ONE),
        )
        for name, values in scores.items()
    }


def _panel(
    scores: Mapping[str, Floats], known: Mapping[str, Calibration], weights: Mapping[str, float]
) -> Panel:
    """With no gallery to compare with itself, the probes are the cohort."""
    seats = {}
    for name, values in scores.items():
        cohort = values[:: -(-len(values) // COHORT_PEOPLE)].astype(np.float32)
        people = np.arange(values.shape[1])
        # A probe's best score may be a true match.
        best = np.fmax(cohort, -np.inf).argmax(axis=1)
        seats[name] = Seat(
            people,
            np.ones_like(people),
            cohort,
            best,
            known.get(name),
            weights.get(name, 1),
            is_gallery=False,
        )
    return Panel(seats, len(people), {})


def _learned(scores: Mapping[str, Floats], same: Mask, rows: Integers) -> dict[str, Calibration]:
    calibrators, known = _panel(scores, {}, {}).calibrators, {}
    for name, (_, own) in _rows_of(scores, rows).items():
        people = int((same[rows] & np.isfinite(own.values)).any(axis=0).sum())
        if people >= FEWEST_PEOPLE // 2:
            pairs = true_pairs(calibrators[name], own, same[rows])
            known[name] = learn_calibration(pairs, people, [calibrators[name]])
    return known
