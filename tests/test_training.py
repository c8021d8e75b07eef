from pathlib import Path

import numpy as np
import pytest

from helpers import crop, reid, reid_json, save, write_people
from reid_plugins import ConfigError, Observation, Pipeline, train

pytest.importorskip("torch")


def vector(**options):
    [cue] = Pipeline({"cues": {"clothing": options}}).cues
    return cue.describe([Observation(crops=[crop(1)])])[0].data


def test_fine_tuning_scores_people_held_out_and_gives_a_usable_model(people):
    [done] = reid_json("train", people, "--steps", 2, "--out", "tuned.onnx")
    assert (done["trained_on"], done["held_out"]) == (7, 3)
    assert set(done["before"]) == set(done["after"]) == {"rank1", "map"}
    assert 0.5 < vector(model="tuned.onnx") @ vector() < 0.99999
    assert "does not overwrite" in reid("train", people, "--out", "tuned.onnx", status=2).stderr


def test_an_interrupted_run_ends_as_an_unbroken_one():
    people, seen = write_people(Path("people"), 3), []

    def interrupting(steps, label):
        for step in steps:
            if label == "Training":
                seen.append(step)
                if seen == [0, 1, 2]:
                    raise KeyboardInterrupt
            yield step

    with pytest.raises(KeyboardInterrupt):
        train(people, "resumed.onnx", hold_out=0, steps=4, track=interrupting)
    with pytest.raises(ConfigError, match="not a checkpoint of these"):
        train(people, "resumed.onnx", hold_out=0, steps=5)
    train(people, "resumed.onnx", hold_out=0, steps=4, track=interrupting)
    train(people, "whole.onnx", hold_out=0, steps=4)
    assert seen == [0, 1, 2, 2, 3]
    np.testing.assert_allclose(vector(model="resumed.onnx"), vector(model="whole.onnx"), atol=1e-4)


def test_gait_trains_from_silhouette_folders(simulated):
    for person in (1, 2):
        for number, mask in enumerate(simulated(f"people={person}&fps=12").silhouettes):
            save(Path(f"walks/{person}/a/{number}.png"), mask)
    reid("train", "walks", "--cue", "gait", "--as", "silhouette", "--steps", 2, "--hold-out", 0)
    [cue] = Pipeline({"cues": {"gait": {"model": "model.onnx"}}}).cues
    assert cue.describe([simulated("people=1&fps=12")])[0].data.shape == (512,)
