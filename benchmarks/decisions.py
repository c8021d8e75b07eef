"""Whether evidence and the false-match rate hold, with no labels from the site."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from bodies import described_kgbd
from common import beyond_development, dataset, describe, show
from reid_plugins import Dataset, Pipeline, Sample, Trial
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.open_set import OpenSet, halves
from reid_plugins.evaluation.statistics import share_above
from reid_plugins.scoring.entries import Probe
from reid_plugins.scoring.site import SiteCalibration

SHIPPED = SiteCalibration()


def _report(label: str, described: DescribedSet) -> None:
    found = OpenSet(described, halves(described), SHIPPED).summary()
    print(f"  {label}")
    for name, each in found.items():
        if isinstance(each, dict) and each.get("interval"):
            show(f"  {name.replace('_', ' ')} / 95% interval", each["share"], *each["interval"])
    show(
        "  best threshold on raw scores", max(found["best_threshold"].values()), cllr=found["cllr"]
    )


def unseen_sites() -> None:
    """half the people enrolled from one camera, all probed from another"""
    for name in ("viper", "ward"):
        described = describe(dataset(name))
        _report(name, described)
        _report(f"{name}, the half on which nothing was chosen", beyond_development(described))
        unnamed = {index: replace(each, camera=None) for index, each in described.probes.items()}
        _report(
            f"{name}, cameras not named",
            DescribedSet(described.pipeline, described.dataset, unnamed),
        )
    _report("kgbd", described_kgbd())


def gallery_sizes() -> None:
    """strangers named, of 1% allowed"""
    rng = np.random.default_rng(0)
    viper = describe(dataset("viper"), {"cues": {"clothing": {}}})
    for size, repeats in ((1, 200), (10, 100), (300, 6)):
        orders = (rng.permutation(632) for _ in range(repeats))
        trials = [
            Trial(o[:size].tolist(), (o[size:][: 6000 // repeats] + 632).tolist()) for o in orders
        ]
        show(f"VIPeR, {size} enrolled", OpenSet(viper, trials, SHIPPED)["is_named"].mean())
    market = dataset("market1501")
    [trial] = market.trials
    enrolled = list({market.samples[i].person: i for i in trial.probes}.values())
    strangers = rng.choice(range(trial.gallery[-1] + 1, len(market.samples)), 2000, False).tolist()
    described = describe(
        replace(market, trials=[Trial(enrolled, strangers)]), {"cues": {"clothing": {}}}
    )
    show(
        "Market-1501, 750 enrolled; its training people as strangers",
        OpenSet(described, described.dataset.trials, SHIPPED)["is_named"].mean(),
    )


def _pools() -> list[tuple[str, list[tuple[list[Probe], list[Probe]]]]]:
    """For each cue, each person's possible templates and probes."""
    casia = dataset("casia-b")
    tested = [i for i, s in enumerate(casia.samples) if int(s.person) > 84]
    sides = [
        [i for i in tested if any(w in casia.samples[i].source.replace("\\", "/") for w in walks)]
        for walks in (("nm-01/090",), ("bg-01/054", "cl-01/126", "nm-05/036"))
    ]
    orl, viper = dataset("orl"), dataset("viper")
    viper = replace(viper, trials=[Trial(range(316, 632), range(948, 1264))])
    found = []
    for cue, described in (
        ("clothing", describe(viper, {"cues": {"clothing": {}}})),
        ("gait", describe(replace(casia, trials=[Trial(*sides)]), {"cues": {"gait": {}}})),
        (
            "face",
            describe(
                replace(
                    orl, trials=[t for t in orl.trials if t.condition == "12 px, 1 enrolled"][:1]
                ),
                {"cues": {"face": {}}},
            ),
        ),
        ("anthropometry", described_kgbd()),
    ):
        own, [trial] = defaultdict(lambda: ([], [])), described.dataset.trials
        for side, indices in enumerate((trial.gallery, trial.probes)):
            for index in described.readable(indices):
                own[described.people[index]][side].append(described.probes[index])
        found.append((cue, [each for each in own.values() if all(each)]))
    return found


def virtual_people() -> None:
    """VIRTUAL people, each four real ones: named rightly when 1% of strangers get a name"""
    pools, rng = _pools(), np.random.default_rng(0)
    names = [cue for cue, _ in pools]
    pipeline = Pipeline({"cues": {name: {} for name in names}})
    for label, gaps in (
        ("all cues present", (0, 0)),
        ("missing from 15% of templates, 30% of probes", (0.15, 0.3)),
    ):
        tops = defaultdict(list)
        for _ in range(60):
            parts = [(cue, rng.permutation(len(pool))[:40], pool) for cue, pool in pools]
            probes = [
                Probe(
                    "",
                    None,
                    0,
                    {
                        name: (own := pool[order[person]][side])[rng.integers(len(own))].results[
                            name
                        ]
                        for name, order, pool in parts
                        if rng.random() >= gaps[side]
                    },
                )
                for side, count in ((0, 25), (1, 40))
                for person in range(count)
            ]
            samples = [Sample("", f"{person:02}") for person in (*range(25), *range(40))]
            described = DescribedSet(pipeline, Dataset(samples, [], ""), dict(enumerate(probes)))
            matcher, _ = described.matcher(range(25), SHIPPED)
            fused = matcher.fuse(probes[25:])
            raw = np.array(list(fused.scores.values()))
            z = (raw - np.nanmean(raw, axis=(1, 2), keepdims=True)) / np.nanstd(
                raw, axis=(1, 2), keepdims=True
            )
            mean = np.nansum(z, axis=0) / np.isfinite(raw).sum(axis=0).clip(1)
            for name, scores in (
                *fused.scores.items(),
                ("mean of z-scores", mean),
                ("evidence", fused.total),
            ):
                scores = np.fmax(scores, -np.inf)
                is_right = scores[:25].argmax(axis=1) == np.arange(25)
                tops[name].append(
                    np.where(np.append(is_right, [True] * 15), scores.max(axis=1), -np.inf)
                )
        print(f"  {label}")
        for name, rows in tops.items():
            show(
                f"  {name}",
                share_above(np.array(rows)[:, :25].ravel(), np.array(rows)[:, 25:].ravel(), 0.01),
            )


PARTS = unseen_sites, gallery_sizes, virtual_people
