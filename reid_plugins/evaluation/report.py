"""The HTML page of `reid evaluate --report`: curves, tables and the worst mistakes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..contracts.arrays import Image
from ..contracts.errors import InputError
from ..contracts.sensor import ReadOptions
from ..io.pages import render
from .charts import Axis, chart
from .described import DescribedSet
from .metrics import interval, share_above
from .open_set import OpenSet
from .ranking import FUSED, Outcome

_MISTAKES, _FEWEST_IN_A_BIN = 8, 5
_SHARES = (0, 0.2, 0.4, 0.6, 0.8, 1)
_RATES = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


def evaluation_page(
    described: DescribedSet, outcome: Outcome, decisions: OpenSet | None, result: Mapping[str, Any]
) -> str:
    people = described.people[outcome.probes][outcome.ranking().first > 0]
    labels = {FUSED: "fused"} | {name: name for name in described.cues}
    rows = {
        label: {
            key: (values.mean(), interval(values, people))
            for key, values in outcome.ranking(name).per_query().items()
            if key in ("rank1", "rank5", "map", "nauc")
        }
        for name, label in labels.items()
    }
    ranks = np.arange(1, max(2, min(20, len(result["cmc"]))) + 1)
    curves = {
        label: (ranks, outcome.ranking(name).cmc(len(ranks))) for name, label in labels.items()
    }
    along = Axis("rank", sorted({1, *ranks[4::5], ranks[-1]}), is_share=False)
    charts = [chart("CMC", along, Axis("right person by this rank", _SHARES), curves)]
    charts += _decision_charts(decisions, labels) if decisions else []
    mistakes = list(_mistakes(described, outcome))
    return render(
        "evaluation.html",
        title="Evaluation",
        result=result,
        rows=rows,
        charts=charts,
        mistakes=mistakes,
    )


def _decision_charts(decisions: OpenSet, labels: Mapping[str, str]) -> Iterator[dict[str, object]]:
    rates = np.geomspace(0.001, 1, 80)
    missed = 1 - share_above(decisions["matches"], decisions["non_matches"], rates)
    yield chart(
        "DET, of single pairs",
        Axis("non-matches accepted", _RATES, ndtri),
        Axis("matches missed", _RATES, ndtri),
        {"fused": (rates, missed)},
    )
    yield chart(
        "Open set",
        Axis("strangers named", (0.001, 0.01, 0.1, 1), np.log),
        Axis("enrolled named rightly", _SHARES),
        {label: (rates, decisions.named_at(rates, name)) for name, label in labels.items()},
    )
    bins = (decisions["probability"] * 10).astype(int).clip(max=9)
    counts = np.bincount(bins)
    said, right = (
        (np.bincount(bins, decisions[name]) / counts.clip(1))[counts >= _FEWEST_IN_A_BIN]
        for name in ("probability", "is_right ")
    )
    yield chart(
        "Reliability diagram",
        Axis("probability given to the first candidate", _SHARES),
        Axis("share that were right", _SHARES),
        {"fused": (said, right), "ideal": ((0, 1), (0, 1))},
    )


def _mistakes(described: DescribedSet, outcome: Outcome) -> Iterator[dict[str, Any]]:
    """The wrong first candidates with the most evidence."""
    samples, trials = described.dataset.samples, described.dataset.trials
    enrolled = {samples[index].person: index for trial in trials[::-1] for index in trial.gallery}

    def picture(index: int) -> Image | None:
        try:
            options = ReadOptions(kind=samples[index].kind)
            return described.pipeline.observe(samples[index].source, options).picture()
        except InputError:
            return None

    pairs = zip(outcome.probes, outcome.rivals, outcome.ranking().first, strict=True)
    wrong = {probe: rival for probe, rival, first in pairs if first > 1}
    for probe in sorted(wrong, key=lambda each: -wrong[each][1])[:_MISTAKES]:
        (rival, evidence), person = wrong[probe], samples[probe].person
        shown = {
            "probe": probe,
            f"taken for {samples[rival].person}": rival,
            f"is {person}": enrolled[person],
        }
        pictures = {label: picture(index) for label, index in shown.items()}
        yield {"source": described.probes[probe].source, "evidence": evidence, "pictures": pictures}
