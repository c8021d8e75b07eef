import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold

from helpers import Bands, crop, host_with, reid, reid_json, save, write_people
from reid_clothing.composed import catalogue
from reid_clothing.composed.bodies.pictorial import Pictorial
from reid_clothing.composed.interfaces import Feature
from reid_clothing.cue import _PICTORIAL_IN_0_2_0
from reid_clothing.presets import EARLIER_PRESETS, PRESETS
from reid_plugins import (
    METRICS,
    ConfigError,
    Gallery,
    Kissme,
    Observation,
    Pipeline,
    Templates,
    Xqda,
    build_choice,
    evaluate,
    read_image,
)

RED, GREEN, BLUE = 200 * np.eye(3)


def labelled(seed, people=80):
    """Four dimensions tell people apart, and four of louder noise do not."""
    rng = np.random.default_rng(seed)
    own = np.repeat(np.hstack([rng.normal(size=(people, 4)), np.zeros((people, 4))]), 2, axis=0)
    return (own + rng.normal(0, [0.1] * 4 + [3] * 4, own.shape)).astype("f"), np.repeat(
        range(people), 2
    )


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_learns_which_dimensions_matter(name):
    metric = clone(build_choice("", name, METRICS))
    assert metric.score(*labelled(1)) < 0.15
    assert metric.fit(*labelled(0)).score(*labelled(1)) > 0.6


def test_kissme_equals_its_closed_form():
    vectors, people = labelled(0, 30)
    vectors = vectors[:, :4]
    first, second = np.triu_indices(60, 1)
    gaps, same = vectors[first] - vectors[second], people[first] == people[second]
    matrix = np.subtract(*(np.linalg.inv(g.T @ g / len(g)) for g in (gaps[same], gaps[~same])))
    found = Kissme(ridge=0).fit(vectors, people).projection_
    np.testing.assert_allclose(found @ found.T, matrix, atol=0.02)


def test_metrics_work_in_scikit_learns_model_selection():
    vectors, people = labelled(0)
    search = GridSearchCV(Xqda(), {"ridge": [0.001, 100]}, cv=GroupKFold(2))
    assert search.fit(vectors, people, groups=people).best_params_ == {"ridge": 0.001}


def test_any_vector_cue_takes_a_metric(people):
    with Gallery(
        "g.db", {"cues": {"bands": {"metric": "kissme"}}}, host=host_with(bands=Bands)
    ) as gallery:
        gallery.enroll_folder(people)
        first = gallery.identify(crop(4, 5)).candidates[0]
    assert (first.identity, first.cues["bands"].score < 0) == ("person-4", True)
    with pytest.raises(ConfigError, match="templates are vectors"):
        Pipeline({"cues": {"anthropometry": {"metric": "xqda"}}})


@pytest.mark.parametrize("preset", [name for name in PRESETS if "features" in PRESETS[name]])
def test_each_preset_enrolls_identifies_and_draws(preset):
    with Gallery("g.db", {"cues": {"clothing": {"preset": preset}}}) as gallery:
        gallery.enroll("alone", crop(50))
        assert gallery.identify(crop(50, 1)).candidates[0].identity == "alone"
        gallery.enroll_folder(write_people(Path("people"), 12))
        assert gallery.identify(crop(4, 5)).candidates[0].identity == "person-4"
    [files] = reid_json("draw", "people/person-1/0.png", "--preset", preset)
    assert read_image(files["clothing"]).shape[0] == 384


@pytest.mark.parametrize("body", [name for name in catalogue.BODY_MODELS if name != "skeleton"])
def test_every_feature_goes_with_every_body_model_and_mask(body):
    options = {"body": body, "features": list(catalogue.FEATURES), "matcher": "weights"}
    [active] = Pipeline({"cues": {"clothing": options}}).cues
    speck = np.zeros((128, 56), bool)
    speck[60:63, 20:23] = True
    seen = [
        Observation(crops=[crop(1)], masks=[speck]),
        *(Observation(crops=[crop(p, v)]) for p, v in ((1, 0), (1, 1), (2, 1))),
    ]
    templates = Templates(active.cue.describe(seen))
    scores = active.cue.compare(templates, templates)
    assert scores[1, 2] > scores[1, 3]
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("preset", EARLIER_PRESETS)
def test_a_gallery_made_with_a_preset_of_an_earlier_release_still_matches(preset, people):
    with (
        patch.object(Pictorial, "signature", _PICTORIAL_IN_0_2_0),
        Gallery("g.db", {"cues": {"clothing": EARLIER_PRESETS[preset]}}) as gallery,
    ):
        gallery.enroll_folder(people)
    with Gallery("g.db", {"cues": {"clothing": {"preset": preset}}}) as gallery:
        assert gallery.identify(crop(4, 5)).candidates[0].identity == "person-4"


def test_a_descriptor_asks_for_masks_only_if_told_to():
    for preset, wanted in (("sdalf", True), ("classic", False)):
        [active] = Pipeline({"cues": {"clothing": {"preset": preset}}}).cues
        assert ("masks" in active.wants) == wanted


def test_parts_count_by_their_weights_and_a_whole_feature_has_one():
    def scores(feature, parts):
        options = {
            "body": {"use": "stripes", "count": 2},
            "features": [{"use": "histogram"} | feature],
            "matcher": {"use": "weights", "parts": parts},
        }
        [active] = Pipeline({"cues": {"clothing": options}}).cues
        outfits = np.uint8([[RED, BLUE], [RED, GREEN], [GREEN, BLUE], [BLUE, RED]])
        crops = np.repeat(outfits, 64 * 48, axis=1).reshape(4, 128, 48, 3)
        templates = Templates(active.cue.describe([Observation(crops=[each]) for each in crops]))
        return active.cue.compare(templates, templates)[0, 1:]

    other_legs, other_top, _ = scores({}, [3, 1])
    assert other_top == pytest.approx(3 * other_legs, abs=0.01)
    assert scores({"whole": True}, [3, 1])[2] == pytest.approx(0, abs=0.01)


class Brightness(Feature):
    power: float = 1

    def __call__(self, person, parts):
        return ((parts * person.grey).sum(axis=(1, 2)) / parts.sum(axis=(1, 2)))[
            :, None
        ] ** self.power


def test_a_part_of_ones_own():
    options = {
        "body": {"use": "stripes", "count": 2},
        "features": [{"use": f"{__name__}:Brightness", "power": 2}],
    }
    pixels = np.repeat(np.uint8([100, 200]), 64 * 48 * 3).reshape(128, 48, 3)
    [template] = (
        Pipeline({"cues": {"clothing": options}}).cues[0].describe([Observation(crops=[pixels])])
    )
    np.testing.assert_allclose(template.data, np.array([1, 4]) / 17**0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["gabbor"]}, "nearest valid one is 'gabor'"),
        ({"features": [{"use": "histogram", "spaec": "lab"}]}, "nearest valid one is 'space'"),
        ({"features": ["mscr"]}, "bags of local features need"),
        ({"features": ["lbp"], "matcher": {"use": "xqda", "rigde": 1}}, "rigde"),
        ({"features": ["lbp"], "body": {"use": "pictorial", "model": "no.npz"}}, "no.npz"),
        (
            {
                "features": ["lbp"],
                "body": "stripes",
                "matcher": {"use": "weights", "parts": [2, 1]},
            },
            "each of 6 parts",
        ),
        ({"matcher": "xqda"}, "go with `features`"),
    ],
)
def test_a_wrong_composition_says_what_is_wrong(options, message):
    with pytest.raises(ConfigError, match=message):
        Pipeline({"cues": {"clothing": options}})


def test_a_sensors_skeleton_gives_parts(simulated):
    [cue] = Pipeline({"cues": {"clothing": {"body": "skeleton", "features": ["histogram"]}}}).cues
    seen = simulated("people=1&fps=12")
    with_joints, without = cue.describe([seen, Observation(crops=seen.crops)])
    assert with_joints.data.shape == (6 * 48,)
    assert "landmark" in without.reason
    column, row = map(round, seen.landmarks[0]["knee_left"])
    assert seen.masks[0][row, column]


def test_body_ratios_hold_at_any_scale_and_come_back_after_reindex():
    def write(path, shin, scale):
        rows = {"shoulder": 20, "elbow": 40, "wrist": 57, "hip": 60, "knee": 85, "ankle": 85 + shin}
        joints = {
            f"{n}_{s}": [x * scale, r * scale]
            for n, r in rows.items()
            for s, x in (("left", 15), ("right", 40))
        }
        save(path, crop(shin)).with_suffix(".landmarks.json").write_text(json.dumps(joints))

    for shin in (20, 25, 30):
        write(Path(f"people/{shin}/a.png"), shin, 1)
    write(Path("probe.png"), 25, 0.4)
    Path("c.yaml").write_text("cues: {body-ratios: {}}")
    reid("enroll", "people")
    reid("gallery", "reindex", "--config", "c.yaml")
    first = reid_json("identify", "probe.png", "--config", "c.yaml")[0]["candidates"][0]
    assert (first["identity"], first["cues"]["body-ratios"]["score"]) == (
        "25",
        pytest.approx(-np.log(0.01), abs=0.01),
    )
    Path("probe.landmarks.json").write_text('{"hip_left": 3}')
    assert "probe.landmarks.json: expected" in reid("identify", "probe.png", status=1).stderr


def test_lomo_xqda_is_within_a_point_of_its_published_figure_also_beside_face(data):
    result = evaluate("viper", data("viper"), preset="lomo-xqda")
    assert result["cues"]["clothing"]["rank1"] >= 0.39
    assert result["rank1"] >= result["cues"]["clothing"]["rank1"] - 0.01
