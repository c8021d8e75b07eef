"""The annotator hook, and what joints say of a crop."""

from pathlib import Path

import numpy as np
import pytest

from helpers import crop, save
from reid_plugins import (
    Annotator,
    AnnotatorSpec,
    ConfigError,
    Cue,
    CueSpec,
    Gallery,
    Host,
    Observation,
    Pipeline,
    Posture,
    ReadOptions,
    Template,
    hookimpl,
)
from reid_plugins.host import networks
from videos import crossing, pictures, write_boxes, write_video


class Bright(Annotator):
    gives = ("masks",)
    seen = 0

    def annotate(self, observations):
        if any(each.source == "bad" for each in observations):
            raise RuntimeError("no luck")
        Bright.seen += sum(len(each.crops) for each in observations)
        return [{"masks": [c[..., 0] > 100 for c in each.crops]} for each in observations]


class Centre(Annotator):
    needs, gives = ("masks",), ("landmarks",)

    def annotate(self, observations):
        middles = ([np.argwhere(m).mean(axis=0)[::-1] for m in o.masks] for o in observations)
        return [{"landmarks": [{"centre": each} for each in own]} for own in middles]


class Area(Cue):
    needs = ("masks",)

    def describe(self, observations):
        return [Template(np.array([each.masks[0].sum()])) for each in observations]


class Place(Cue):
    needs = ("landmarks",)

    def describe(self, observations):
        return [Template(np.array(each.landmarks[0]["centre"])) for each in observations]


class Plain(Cue):
    def describe(self, observations):
        return [Template(np.array([len(each.masks)])) for each in observations]


class Plugin:
    @hookimpl
    def register_annotators(self):
        return [AnnotatorSpec("centre", Centre), AnnotatorSpec("bright", Bright)]

    @hookimpl
    def register_cues(self):
        return [CueSpec("area", Area), CueSpec("place", Place), CueSpec("plain", Plain)]


SQUARE = np.pad(np.full((3, 5, 3), 200, np.uint8), ((2, 5), (4, 1), (0, 0)))


def pipeline(*cues):
    Bright.seen = 0
    config = {"cues": dict.fromkeys(cues), "annotators": ["centre", "bright"]}
    return Pipeline(config, host=Host([Plugin()]))


def described(observation, *cues):
    return [cue.describe([observation])[0].data.tolist() for cue in pipeline(*cues).cues]


def test_an_annotator_runs_once_for_all_cues_that_ask_and_feeds_another():
    assert described(Observation(crops=[SQUARE]), "place", "area", "plain") == [[6, 3], [15], [0]]
    assert Bright.seen == 1


def test_it_does_not_run_unasked_or_replace_what_was_given():
    assert described(Observation(crops=[SQUARE]), "plain") == [[0]]
    assert described(Observation(crops=[SQUARE], masks=[np.ones((10, 10), bool)]), "area") == [
        [100]
    ]
    assert Bright.seen == 0


def test_its_failure_on_one_observation_is_named_and_stops_no_other(caplog):
    both = [Observation(crops=[SQUARE], source=name) for name in ("bad", "good")]
    bad, good = pipeline("area").cues[0].describe(both)
    assert (bad.reason, good.data) == ("the input has no masks", [15])
    assert "bad: annotator 'bright' failed: RuntimeError: no luck" in caplog.text


def test_a_mistyped_annotator_is_refused():
    with pytest.raises(ConfigError, match=r"unknown annotator 'bdy'.*'body'"):
        Pipeline({"annotators": ["bdy"]})


def test_video_frames_are_annotated_only_for_a_cue_that_uses_them():
    write_video("a.mp4", pictures(5, crossing(1, 0)))
    options, counts = ReadOptions(detector=write_boxes(Path("b.txt"), 5, crossing(1, 0))), []
    for cues in (["clothing"], ["clothing", "gait"]):
        config = {"cues": dict.fromkeys(cues), "annotators": ["bright"]}
        Bright.seen, seen = 0, Pipeline(config, host=Host([Plugin()]))
        observation = seen.observe("a.mp4", options)
        counts.append((Bright.seen, len(observation.silhouettes)))
    assert counts[0] == (6, 0)
    assert 20 <= counts[1][1] == counts[1][0] - 6 <= 27


def test_classic_opens_no_shipped_weights(monkeypatch):
    opened = []
    monkeypatch.setattr(networks, "_opened", lambda path, *settings: opened.append(path))
    write_video("a.mp4", pictures(7, crossing(1, 1.5)))
    with Gallery("g.db", preset="classic") as gallery:
        gallery.enroll("a", save(Path("a.png"), crop(1)), save(Path("b.png"), next(pictures(1))))
        assert [each.event for each in gallery.watch("a.mp4")][-1] == "left"
    assert opened == []


def joints(**places):
    return {f"{part}_left": place for part, place in places.items()}


STANDING = joints(
    eye=(20, 9), shoulder=(20, 21), elbow=(9, 36), hip=(20, 50), knee=(20, 70), ankle=(20, 89)
)


@pytest.mark.parametrize("rows", [30, 55, 75])
def test_the_extent_of_an_upper_body(rows):
    posture = Posture.of(STANDING, rows)
    assert (posture.extent, posture.visibility) == (pytest.approx(rows / 100), 1)


def test_sitting_lying_and_hiding_lower_the_clarity():
    seated = STANDING | joints(knee=(45, 50), ankle=(45, 70))
    lying = {name: (y, x) for name, (x, y) in STANDING.items()}
    behind_a_desk = {name: p for name, p in STANDING.items() if p[1] < 45}
    assert Posture.of(STANDING, 100).clarity > 0.8
    assert Posture.of(seated, 80).clarity < 0.5
    assert Posture.of(lying, 40).clarity < 0.05
    assert Posture.of(behind_a_desk, 100).clarity < 0.5
    assert Posture.of({}, 100).clarity == 0
