import json
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, Bands, crop, host_with, query, reid, reid_json, write_people
from reid_plugins import (
    Calibrator,
    CalibratorSpec,
    ConfigError,
    CueSpec,
    Gallery,
    Host,
    Observation,
    Pipeline,
    Template,
    TemplateSet,
    Trial,
    hookimpl,
    read_image,
)
from reid_plugins.contracts.template_set import TemplateData
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.evaluate import load_dataset
from reid_plugins.evaluation.open_set import OpenSet, halves
from reid_plugins.scoring.calibrating import SiteCalibration

DAY = 86400


@pytest.fixture(scope="module")
def viper(data):
    pipeline = Pipeline({"cues": {"clothing": {}}})
    return DescribedSet.read(pipeline, load_dataset(pipeline.host, "viper", data("viper")))


def test_clothing_fades_with_time_unless_told_otherwise(gallery, location):
    def evidence(gallery, days):
        return gallery.identify(crop(1, 5), time=time.time() + days * DAY).candidates[0].evidence

    assert evidence(gallery, 0) > evidence(gallery, 1) > evidence(gallery, 3)
    assert evidence(gallery, 3) > evidence(gallery, 365) > 0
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
    assert abs(later.candidates[0].cues["clothing"].evidence) < 0.2


def test_a_change_of_clothes_is_given_as_the_reason(simulated, gallery):
    assert "may also be someone who has changed clothes" in gallery.identify(crop(30)).reason
    config = {"cues": {"clothing": {}, "anthropometry": {}}, "false_match_rate": 1e-9}
    with Gallery("walkers.db", config) as walkers:
        for person in range(1, 5):
            walkers.enroll(str(person), simulated(f"people={person}&fps=12&take=0"))
        reason = walkers.identify(simulated("people=3&fps=12&outfit=1&take=1")).reason
    assert reason.startswith(
        "By anthropometry this is like someone in the gallery, but the clothes"
    )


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
    assert "'gait' is required" in match.reason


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
    match = gallery.identify(crop(1, 5))
    assert (match.decision, match.reason) == (
        "undecided",
        "The first candidates are too close to tell apart.",
    )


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


def test_strangers_at_an_unseen_site(viper):
    found = OpenSet(viper, halves(viper), SiteCalibration()).summary()
    assert found["strangers_named"]["share"] <= 0.02
    assert found["enrolled_named_rightly"]["share"] >= 0.24
    assert found["confident_matches_right"]["share"] >= 0.85
    assert np.isfinite(found["cllr"])


@pytest.mark.parametrize(("size", "galleries"), [(1, 30), (10, 8), (300, 1)])
def test_the_rate_of_strangers_holds_at_any_size(viper, size, galleries):
    orders = (np.random.default_rng(seed).permutation(632) for seed in range(galleries))
    trials = [Trial(own[:size].tolist(), (own[size:] + 632).tolist()) for own in orders]
    assert OpenSet(viper, trials, SiteCalibration())["is_named"].mean() <= 0.02


def test_one_enrolled_person_is_named_from_another_camera(viper):
    trials = [Trial([person], [person + 632]) for person in range(100)]
    assert OpenSet(viper, trials, SiteCalibration())["is_named"].mean() > 0.5


def test_old_stills_name_a_close_likeness_and_say_when_age_is_why_not(data):
    firsts, seconds = (sorted((data("viper") / each).iterdir())[:20] for each in ("cam_a", "cam_b"))
    with Gallery("g.db") as gallery:
        for number, file in enumerate(firsts):
            gallery.enroll(str(number), file, time=1.7e9)
        close = gallery.identify(read_image(firsts[3])[2:-2, 1:-1], time=1.7e9 + 30 * DAY)
        fresh, aged = (list(gallery.identify_many(seconds, time=1.7e9 + t)) for t in (0, 30 * DAY))
    assert (close.identity, close.reason) == ("3", None)
    lost = [old for new, old in zip(fresh, aged, strict=True) if new.identity and not old.identity]
    assert lost
    assert all("clothing template is 30 days old" in each.reason for each in lost)


def test_a_poor_face_counts_neither_way(data):
    files = [sorted((data("viper") / each).iterdir())[:80] for each in ("cam_a", "cam_b")]
    with Gallery("g.db") as gallery:
        for number, file in enumerate(files[0]):
            gallery.enroll(str(number), file)
        faces = [
            each.cues["face"].evidence
            for number, match in enumerate(gallery.identify_many(files[1], top=80))
            for each in match.candidates
            if each.identity == str(number) and "face" in each.cues
        ]
    assert len(faces) >= 5
    assert min(faces) > -0.7


def test_gait_alone_names_no_stranger_whose_masks_share_a_style():
    gait, rng = Pipeline({"cues": {"gait": {}}}).cues[0], np.random.default_rng(0)
    style, walkers = rng.normal(size=512), rng.normal(size=(21, 512))

    def sent(walker):
        template = TemplateData.of(Template(style + walker), gait.fingerprint)
        return TemplateSet(templates={"gait": template})

    with Gallery("g.db", {"cues": {"gait": {}}}) as gallery:
        gallery.enroll("Ana", sent(walkers[0]))
        strangers = list(gallery.identify_many(map(sent, walkers[1:])))
        assert min(each.candidates[0].cues["gait"].score for each in strangers) > 0.4
        assert not any(each.identity for each in strangers)
        assert gallery.identify(sent(walkers[0] + 0.4 * walkers[1])).identity == "Ana"


def test_a_calibrator_is_a_plugin():
    class Step(Calibrator):
        def fit(self, genuine, impostors, people):
            return {"edge": (genuine.standard.min() + impostors.standard.mean()) / 2}

        def evidence(self, pairs, terms):
            return np.where(pairs.standard > terms["edge"], 20.0, -20.0)

    class Plugin:
        @hookimpl
        def register_calibrators(self):
            return [CalibratorSpec("step", Step)]

        @hookimpl
        def register_cues(self):
            return [CueSpec("bands", Bands)]

    config = {"cues": {"bands": {}}, "calibrator": "step"}
    with Gallery("g.db", config, host=Host([Plugin()])) as gallery:
        done = gallery.calibrate(write_people(Path("people"), 12))
        assert (done.stored, done.cues["bands"]["calibrator"]) == (True, "step")
        gallery.enroll("Ana", crop(1))
        evidence = gallery.identify(crop(1, 5)).candidates[0].evidence
    assert evidence == pytest.approx(20 + np.log(0.9), abs=1e-3)
    with pytest.raises(ConfigError, match="calibrator 'step'"):
        Gallery("g.db", config, host=host_with(bands=Bands))


def test_a_site_calibration_of_an_earlier_release_keeps_its_meaning(gallery, location):
    terms = {"mean": 0.0, "deviation": 0.2, "separation": 4.0, "reliability": 0.9, "tail": 0.7}
    earlier = {"drift": 0.25, "tail_margin": 0.2, "tail_elsewhere": 0.1, "count_gain": 0.1}
    [cue] = gallery.pipeline.cues
    stored = {
        "cues": {cue.fingerprint: terms | earlier | {"quality_power": 0.5}},
        "apart": {cue.fingerprint: {"people": 8, "mean": 0.1, "deviation": 0.2}},
    }
    before = gallery.identify(crop(1, 5)).candidates[0]
    query(f"insert into settings values ('calibration', '{json.dumps(stored)}')", location)
    with Gallery(location, CLASSIC) as again:
        known, after = again.calibration().cues[cue.fingerprint], again.identify(crop(1, 5))
    assert (known.mean, known.tail, known.separation) == pytest.approx((0.025, 0.5, 4))
    assert (after.identity, after.candidates[0].evidence != before.evidence) == ("person-1", True)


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
