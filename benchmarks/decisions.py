"""Whether evidence and the false-match rate hold, with no labels from the site."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from bodies import described_kgbd, described_ucalgary
from common import beyond_development, dataset, describe, show, with_config, with_trials
from reid_plugins import Dataset, Pipeline, Sample, Trial
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.metrics import share_above
from reid_plugins.evaluation.open_set import OpenSet, halves
from reid_plugins.evaluation.ranking import TrialRunner, summarise
from reid_plugins.evaluation.site_calibration import calibrate
from reid_plugins.scoring import normalising, scorer
from reid_plugins.scoring.calibrating import SiteCalibration
from reid_plugins.scoring.entries import Probe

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


def skeletons() -> None:
    """both skeleton cues; half the people enrolled with one walk, and all other walks probed"""
    _report("kgbd", described_kgbd())
    _report("ucalgary", described_ucalgary())
    _report("ucalgary, the 14 on whom nothing was fitted", beyond_development(described_ucalgary()))


def _galleries(described: DescribedSet, size: int, one_camera: bool = False) -> list[Trial]:
    """Each from one camera; the probes are everyone at the others, or the strangers at that one."""
    rng, samples, trials = np.random.default_rng(1), np.array(list(described.probes)), []
    cameras, people = described.cameras[samples], described.people[samples]
    for _ in range(max(12, 200 // size)):
        is_home = cameras == rng.choice(cameras)
        gallery = rng.permutation(samples[is_home])[:size]
        is_stranger = ~np.isin(people, described.people[gallery])
        probes = samples[is_home & is_stranger if one_camera else ~is_home]
        trials.append(Trial(gallery.tolist(), probes.tolist()))
    return trials


def _named(described: DescribedSet, trials: list[Trial]) -> tuple[float, ...]:
    """The enrolled named rightly, strangers named, and the first at the best threshold for 1%."""
    found = OpenSet(described, trials, SHIPPED)
    is_enrolled, is_named = found["is_enrolled"], found["is_named"]
    if not is_enrolled.any():
        return (is_named.mean(),)
    right = (is_named & found["is_right "])[is_enrolled].mean()
    return right, is_named[~is_enrolled].mean(), found.named_at(0.01)


def ablation() -> None:
    """development halves: named rightly / strangers named / named at the best threshold for 1%"""
    clothing, sets = {"cues": {"clothing": {}}}, {}
    for name in ("viper", "ward"):
        whole = describe(dataset(name), clothing)
        first = set(sorted(set(whole.people))[: len(set(whole.people)) // 2])
        sets[name] = whole.only([i for i in whole.probes if whole.people[i] in first])
    no_t_norm = patch.object(scorer, "t_norm", lambda standard, cohort: standard)
    for label, patches, adapts, has_terms in (
        ("all steps", [], True, True),
        ("without camera means or whitening", [], False, True),
        ("without whitening", [patch.object(normalising, "_MOST_AXES", 0)], True, True),
        ("without T-norm", [no_t_norm], True, True),
        ("without any of these: the plain cosine", [no_t_norm], False, True),
        ("without the margin for one view", [patch.object(scorer, "_ONE_VIEW", 0)], True, True),
        ("always the cohort's spread", [patch.object(scorer, "_SPREAD_TOLERANCE", 1)], True, True),
        ("normal scores, not logistic regression", [], True, False),
    ):
        print(f"  {label}")
        viper, ward = (
            with_config(each, {"cues": {"clothing": {"adapt": adapts}}}) for each in sets.values()
        )
        for cue in () if has_terms else (each.pipeline.cues[0].cue for each in (viper, ward)):
            cue.calibration = cue.calibration.model_copy(update={"terms": {}, "tail": 1})
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(each)
            show("  VIPeR, 158 enrolled", *_named(viper, _galleries(viper, 158)))
            show("  WARD, 17 enrolled", *_named(ward, _galleries(ward, 17)))
            for name, own, size in (("VIPeR", viper, 158), ("WARD", ward, 3)):
                label = f"  {name}, {size} enrolled: strangers at their camera"
                show(label, *_named(own, _galleries(own, size, one_camera=True)))


def small_galleries() -> None:
    """named rightly / strangers named; and strangers named who pass the enrolled people's camera"""
    for name, sizes in (("viper", (1, 10, 300)), ("ward", (1, 10))):
        described = describe(dataset(name))
        unnamed = {index: replace(each, camera=None) for index, each in described.probes.items()}
        unnamed = DescribedSet(described.pipeline, described.dataset, unnamed)
        for size in sizes:
            for label, own in (("", described), (", cameras not named", unnamed)):
                apart, together = (
                    _named(own, _galleries(own, size, each)) for each in (False, True)
                )
                show(f"{name}, {size} enrolled{label}", *apart[:2], *together)


def large_gallery() -> None:
    """strangers named, of 1% allowed"""
    rng = np.random.default_rng(0)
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


def after_calibrating() -> None:
    """on those outside the development part: rank-1 / named rightly / strangers named"""
    for name, described in (("UCalgary", described_ucalgary()), ("KGBD", described_kgbd())):
        rest = beyond_development(described)
        rest = with_trials(
            rest,
            [
                Trial(t.gallery, t.probes)
                for t in rest.dataset.trials
                if t.condition == rest.dataset.trials[0].condition
            ],
        )
        tested = {described.people[i] for t in rest.dataset.trials for i in (*t.gallery, *t.probes)}
        others = [index for index in described.probes if described.people[index] not in tested]
        learned = calibrate(described.only(others), SiteCalibration())[0]
        for label, site in (("shipped", SiteCalibration()), ("calibrated", learned)):
            rank1 = summarise(rest, TrialRunner(rest, site).run())["rank1"]
            found = OpenSet(rest, halves(rest), site).summary()
            shares = (found[key]["share"] for key in ("enrolled_named_rightly", "strangers_named"))
            show(f"{name}, {label}", rank1, *shares)


PARTS = (
    unseen_sites,
    skeletons,
    ablation,
    small_galleries,
    large_gallery,
    virtual_people,
    after_calibrating,
)
