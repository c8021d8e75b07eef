from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from helpers import reid_json, save
from reid_gait.cue import SHIPPED, walk_of
from reid_plugins import Observation, Pipeline, Templates
from reid_simulator.walker import Walker


@pytest.fixture(scope="module")
def walks(simulated):
    return [simulated(f"people={person}&heading=90").silhouettes for person in (1, 2, 3, 4)]


def describe(*sequences, preset=None):
    [active] = Pipeline({"cues": {"gait": {"preset": preset}}}).cues
    return active.cue, active.describe([Observation(silhouettes=each) for each in sequences])


def test_the_period_is_the_walkers_own(walks):
    for person, masks in enumerate(walks, 1):
        period = walk_of(Observation(silhouettes=masks, frame_rate=30))[1].period
        assert period == pytest.approx(60 / Walker.numbered(person).cadence, rel=0.05)


@pytest.mark.parametrize("preset", [None, "gei-pca"])
@pytest.mark.parametrize(
    "change",
    [
        lambda masks: [each[:, ::-1] for each in masks],
        lambda masks: masks[::3],
        lambda masks: [
            cv2.resize(np.pad(each, 4).astype("f"), None, fx=0.6, fy=0.6) > 0.5 for each in masks
        ],
        lambda masks: [m[:, : m.shape[1] // 2] if n < 12 else m for n, m in enumerate(masks)],
        lambda masks: [
            np.hstack([m[:, :-3], m[:, 3:]]) if n > 65 else m for n, m in enumerate(masks)
        ],
    ],
    ids=["the other way", "10 fps", "farther", "cut by the border", "merged"],
)
def test_it_is_the_same_person(walks, change, preset):
    cue, results = describe(*walks, *map(change, walks), preset=preset)
    scores = cue.compare(Templates(results[4:]), Templates(results[:4]))
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_it_abstains_with_the_reason(walks):
    noise = np.random.default_rng(0).random((40, 80, 60)) > 0.5
    _, results = describe([walks[0][20]] * 60, walks[0][20:34], noise, np.zeros((40, 80, 60), bool))
    reasons = [each.reason for each in results]
    assert "walk" in reasons[0]
    assert "period" in reasons[1]
    assert all("mask" in each or "silhouette" in each for each in reasons[2:])


def test_raw_outdoor_silhouettes(data):
    masks = loadmat(data("weizmann") / "mask.mat", simplify_cells=True)["original_masks"]
    walks = [
        np.moveaxis(each, 2, 0) > 0
        for name, each in masks.items()
        if name.endswith(("_walk", "_walk1"))
    ]
    cue, results = describe(*(w[:36] for w in walks), *(w[-36:, :, ::-1] for w in walks))
    scores = cue.compare(Templates(results[len(walks) :]), Templates(results[: len(walks)]))
    assert (scores.argmax(axis=1) == range(len(walks))).mean() > 0.85


def test_the_casia_layout(walks):
    for person, masks in enumerate(walks[:2], 75):
        for walk, part in (("nm-01", masks[:45]), ("nm-05", masks[30:])):
            for number, mask in enumerate(part):
                save(
                    Path(f"casia/{person:03}/{walk}/090/{person:03}-{walk}-090-{number:03}.png"),
                    mask,
                )
    [result] = reid_json("evaluate", "casia-b", "casia")
    assert (result["queries"], result["cues"]["gait"]["rank1"]) == (2, 1)


def test_the_shipped_network_is_small():
    assert SHIPPED.stat().st_size < 3_000_000
