"""Accuracy of the clothing and face cues."""

import importlib
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from common import (
    beyond_development,
    dataset,
    describe,
    figures,
    find,
    osnet,
    show,
    with_config,
    with_trials,
)
from reid_clothing.presets import PRESETS
from reid_plugins import (
    Host,
    Pipeline,
    evaluate,
)
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.ranking import TrialRunner


def _clothing_cues() -> dict:
    return {
        "network": {},
        "fast": {"preset": "fast"},
        "classic": {"preset": "classic"},
        "OSNet x0.25": {"model": osnet()},
    }


def unseen_sites() -> None:
    """rank-1 of the whole set / of its half on which nothing was chosen"""
    for name in ("viper", "ward"):
        for label, options in _clothing_cues().items():
            described = describe(dataset(name), {"cues": {"clothing": options}})
            whole, rest = figures(described), figures(beyond_development(described))
            plain = figures(
                with_config(described, {"cues": {"clothing": options | {"adapt": False}}})
            )
            show(f"{name}, {label}", whole["rank1"], rest["rank1"])
            show(
                "  its scores alone / without site adaptation",
                *(r["cues"]["clothing"]["rank1"] for r in (whole, plain)),
            )


def market() -> None:
    """rank-1 / mAP"""
    labelled = dataset("market1501")
    described = describe(labelled)
    found = figures(described)
    clothing = with_config(described, {"cues": {"clothing": {}}})
    classic = figures(describe(labelled, {"cues": {"clothing": {"preset": "classic"}}}))
    for label, each in {
        "network, its scores alone": found["cues"]["clothing"],
        "network, as evidence": figures(clothing),
        "with the face cue on": found,
        "network, re-ranked": figures(clothing, rerank=True),
        "fast": figures(describe(labelled, {"cues": {"clothing": {"preset": "fast"}}})),
        "classic": classic,
    }.items():
        show(label, each["rank1"], each["map"])


def presets() -> None:
    """VIPeR rank-1 / 5 / 10 / 20, then rank-1 of the probes on whom nothing was chosen"""
    viper, described = dataset("viper"), {}
    for name in (name for name, options in PRESETS.items() if "features" in options):
        start = time.process_time()
        described[name] = describe(viper, {"cues": {name: {"use": "clothing", "preset": name}}})
        spent = 1000 * (time.process_time() - start) / len(viper.samples)
        _ranks(name, described[name], ms_an_image=spent)
    learned = {"network": {"use": "clothing", "metric": {"use": "xqda", "ridge": 0.3}}}
    _ranks("the network with xqda", network := describe(viper, {"cues": learned}))
    both = learned | {"lomo-xqda": {"use": "clothing", "preset": "lomo-xqda"}}
    probes = {
        i: replace(p, results=p.results | network.probes[i].results)
        for i, p in described["lomo-xqda"].probes.items()
    }
    _ranks(
        "its mean with lomo-xqda",
        DescribedSet(Pipeline({"cues": both, "fusion": {"rule": "mean"}}), viper, probes),
    )


def _ranks(label: str, described: DescribedSet, **more: float) -> None:
    outcome = TrialRunner(described).run()[""]
    ranking = outcome.ranking()
    is_fresh = described.people[outcome.probes] >= 316
    show(label, *ranking.cmc(20)[[0, 4, 9, 19]], np.mean(ranking.first[is_fresh] == 1), **more)


def orl() -> None:
    """rank-1 of all 40 people / of people 21–40"""
    for matcher in ("network", "gradients", "pixels", "coupled", "mds"):
        config = {"cues": {"face": {"matcher": matcher}}}
        described = describe(dataset("orl"), config)
        trials = [
            t
            for t in described.dataset.trials
            if matcher in ("network", "gradients") or t.condition.startswith("16")
        ]
        own = with_trials(described, trials)
        whole, rest = (figures(each)["conditions"] for each in (own, beyond_development(own)))
        for condition in whole:
            show(f"{matcher}, {condition}", whole[condition]["rank1"], rest[condition]["rank1"])


def added_cue() -> None:
    """rank-1 of clothing / the example's shoe colour / both, with no calibration"""
    sys.path.append(str(Path(__file__).parents[1] / "examples/shoe-colour"))
    host = Host([importlib.import_module("reid_cue_shoe_colour")])
    for name in ("viper", "ward"):
        found = evaluate(name, find(name), {"cues": {"clothing": {}, "shoe-colour": {}}}, host=host)
        show(name, *(each["rank1"] for each in (*found["cues"].values(), found)))


PARTS = added_cue, unseen_sites, market, presets, orl
