import json
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, Bands, crop, host_with, reid, reid_json, write_people
from reid_plugins import Gallery, Observation, Template, evaluate

DAY = 86400


def test_clothing_fades_with_time_unless_told_otherwise(gallery, location):
    def evidence(gallery, days):
        return gallery.identify(crop(1, 5), time=time.time() + days * DAY).candidates[0].evidence

    assert evidence(gallery, 0) > evidence(gallery, 1) > evidence(gallery, 3)
    assert abs(evidence(gallery, 14)) < 0.01
    with Gallery(
        location, {"cues": {"clothing": {"preset": "classic", "lifetime": "forever"}}}
    ) as same:
        assert evidence(same, 14) == pytest.approx(evidence(gallery, 0), abs=0.01)


def test_a_change_of_clothes_does_not_veto_the_body(simulated):
    began = time.time() - 7 * DAY
    with Gallery("g.db") as gallery:
        for person in range(1, 5):
            walks = (simulated(f"people={person}&fps=12&take={take}") for take in (0, 2))
            gallery.enroll(str(person), *walks, time=began)
        probe = simulated("people=3&fps=12&outfit=1&take=1")
        soon, later = (gallery.identify(probe, time=began + gap) for gap in (60, 7 * DAY))
    assert soon.candidates[0].identity == later.identity == "3"
    assert abs(later.candidates[0].cues["clothing"].evidence) < 0.01


def test_a_poorer_crop_is_weaker_evidence(gallery):
    clear, poor = (
        gallery.identify(each).candidates[0] for each in (crop(1, 5), crop(1, 5)[::4, ::4])
    )
    assert clear.evidence > poor.evidence


def test_a_required_cue(gallery, location):
    config = {"cues": CLASSIC["cues"] | {"gait": {"required": True}}}
    with Gallery(location, config) as strict:
        match = strict.identify(crop(1, 5))
    assert (match.decision, match.candidates[0].identity) == ("undecided", "person-1")


def test_an_uncalibrated_cue_speaks_only_with_a_cohort():
    with Gallery("g.db", {"cues": {"bands": {}}}, host=host_with(bands=Bands)) as gallery:
        for person in range(30):
            gallery.enroll(str(person), crop(person))
            if person == 2:
                early = gallery.identify(crop(1, 5))
        late = gallery.identify(crop(1, 5))
    assert (early.candidates[0].identity, early.candidates[0].evidence) == ("1", 0)
    assert "no calibration" in early.abstained["bands"]
    assert (late.candidates[0].identity, late.candidates[0].evidence > 2) == ("1", True)


def test_two_people_who_look_alike_are_undecided(gallery):
    gallery.enroll("twin", crop(1, 2), crop(1, 3))
    assert gallery.identify(crop(1, 5)).decision == "undecided"


def test_calibrate_improves_stores_plain_numbers_and_serves_later_people(people):
    reid("enroll", people, "--preset", "classic")
    assert "too little data" in reid("calibrate", "--preset", "classic", status=1).stderr
    Path("rule.yaml").write_text("preset: classic\nfusion: {rule: logistic}")
    probe = "people/person-1/0.png"
    assert "reid calibrate" in reid("identify", probe, "--config", "rule.yaml", status=2).stderr
    [done] = reid_json("calibrate", write_people(Path("labelled"), 40), "--preset", "classic")
    assert done["stored"]
    assert done["cllr_after"] < done["cllr_before"]
    assert reid_json("identify", probe, "--config", "rule.yaml")[0]["identity"] == "person-1"
    with Gallery("gallery.db", preset="classic") as gallery:
        assert "person" not in json.dumps(gallery.calibration().model_dump())
        gallery.enroll("later", crop(90))
        assert gallery.identify(crop(90, 1)).identity == "later"


def test_a_cameras_look_is_learned_without_labels():
    class Tinted(Bands):
        def describe(self, observations):
            found = zip(observations, super().describe(observations), strict=True)
            return [Template(t.data + 150 * (each.camera == "b")) for each, t in found]

    def score(gallery):
        return (
            gallery.identify(Observation(crops=[crop(3, 5)]), camera="b")
            .candidates[0]
            .cues["c"]
            .score
        )

    with Gallery("g.db", {"cues": {"c": {}}}, host=host_with(c=Tinted)) as gallery:
        gallery.enroll_folder(write_people(Path("people"), 10), camera="a")
        before = score(gallery)
        for file in list(write_people(Path("crowd"), 60, views=1).glob("*/*")):
            file.rename(f"crowd/{file.parent.name}.png")
            file.parent.rmdir()
        assert gallery.learn_camera("b", "crowd") == 60
        assert score(gallery) > max(0.9, before + 0.1)


def test_the_report_of_identify_keeps_names_as_text(gallery):
    gallery.rename("person-1", "<script>x</script>")
    reid("identify", "people/person-1/0.png", "--preset", "classic", "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page


def test_reranking_keeps_clear_answers(gallery):
    probes = [crop(person, 5) for person in range(10)]
    plain, again = (list(gallery.identify_many(probes, rerank=each)) for each in (False, True))
    assert [m.candidates[0].identity for m in again] == [m.candidates[0].identity for m in plain]


def test_strangers_at_an_unseen_site(data):
    found = evaluate("viper", data("viper"), {"cues": {"clothing": {}}}, open_set=True)["open_set"]
    assert found["strangers_named"]["share"] <= 0.02
    assert found["confident_matches_right"]["share"] >= 0.85
    assert np.isfinite(found["cllr"])


def test_reranking_changes_the_order_and_no_ones_score():
    rng, config = np.random.default_rng(0), {"cues": {"bands": {}}, "annotators": []}

    def noisy(person):
        return (crop(person) + rng.normal(0, 150, (128, 56, 3))).clip(0, 255).astype(np.uint8)

    with Gallery("g.db", config, host=host_with(bands=Bands)) as gallery:
        for person in range(40):
            gallery.enroll(str(person), noisy(person), noisy(person), time=1.7e9)
        probes = [noisy(person) for person in range(40)]
        plain, reranked = (
            [
                each.candidates
                for each in gallery.identify_many(probes, top=40, rerank=r, time=1.7e9)
            ]
            for r in (False, True)
        )
    assert plain != reranked
    for first, second in zip(plain, reranked, strict=True):
        assert {each.identity: each for each in first} == {each.identity: each for each in second}


def test_reranking_changes_no_score_in_a_file_of_scores(people):
    for name, options in (("plain.csv", ()), ("reranked.csv", ("--rerank",))):
        reid("evaluate", "folders", people, "--preset", "classic", "--scores", name, *options)
    assert Path("plain.csv").read_text() == Path("reranked.csv").read_text()
