"""Who is who over many tracks, with a cue whose templates are the pixels of simulated people."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, crop, host_with, save, sqlite_only
from reid_plugins import Calibration, Cue, Feed, Gallery, Template, read_image
from reid_plugins.scoring.matcher import Matcher
from reid_plugins.workflows import identify
from videos import crossing, feed

NOW, _RUNS = 1.8e9, itertools.count()


class Pixels(Cue):
    calibration = Calibration(mean=0, deviation=0.08, separation=6, tail=1)

    def describe(self, observations):
        return [Template(each.crops[0].ravel() - 128.0) for each in observations]


def seen(person, view=0, noise=0.8, vest=0.0):
    """Two views of one person have a cosine of about 0.6. A `vest` is the same for everyone."""
    own, light, shared = (
        np.random.default_rng(seed).normal(size=(8, 8, 3))
        for seed in ([1, person], [2, person, view], 3)
    )
    return (128 + 20 * (own + noise * light + vest * shared)).clip(0, 255).astype(np.uint8)


@pytest.fixture
def site(location):
    config = {"cues": {"pixels": {}}, "annotators": []}
    with Gallery(location, config, host=host_with(pixels=Pixels)) as gallery:
        yield gallery


def passing(pictures, camera="door"):
    folder = Path(f"run{next(_RUNS)}")
    for number, pixels in enumerate(pictures):
        save(folder / f"{number:04}" / "0.png", pixels)
    return Feed(folder, camera=camera)


def finally_decided(events):
    return list({(e.camera, e.track): e.identity for e in events}.values())


def enroll(gallery, people):
    return sum(gallery.enroll(f"p{each}", seen(each)).claimed for each in people)


def right(gallery, people):
    matches = gallery.identify_many([seen(each, 99, 1.1) for each in people], camera="door")
    return sum(m.identity == f"p{each}" for m, each in zip(matches, people, strict=True))


@sqlite_only
@pytest.mark.parametrize("count", [1, 20])
def test_people_who_pass_ten_times_are_named_as_before(site, count):
    enroll(site, range(count))
    clean = right(site, range(count))
    # From an angle at which many go unnamed, and leave anonymous copies.
    turned = [seen(each, 1, 5 - each % 3) // 4 * 3 for each in range(count)]
    pictures = [
        turned[each] + seen(each, view, 4) // 4 for view in range(2, 12) for each in range(count)
    ]
    list(site.watch(passing(pictures)))
    assert len(site.people()) > count
    assert right(site, range(count)) >= 0.95 * clean > 0.8 * count


def test_enrolling_claims_earlier_visits_and_no_copy_stands_in_the_way(site):
    list(site.watch(passing([seen(each, view) for view in (1, 2) for each in range(22)])))
    assert enroll(site, range(20)) == 40
    assert [each.observations for each in site.people()] == [2, 2, *[3] * 20]
    with Gallery("clean.db", site.pipeline.config, host=site.pipeline.host) as clean:
        enroll(clean, range(20))
        assert right(site, range(20)) >= 0.95 * right(clean, range(20)) > 15
    assert site.identify(seen(21, 5)).identity.startswith("anonymous-")


def test_a_claimed_visit_is_never_matched_against(site):
    list(site.watch(passing([seen(1, 1)])))
    assert enroll(site, [1]) == 1
    assert site.identify(seen(1, 1)).candidates[0].cues["pixels"].score < 0.8


def test_one_missed_track_does_not_hide_a_person(site):
    enroll(site, range(5))
    in_a_coat = seen(0) // 8 + seen(50) // 8 * 7
    [missed] = site.watch(passing([in_a_coat]))
    assert (missed.anonymous, missed.reason[-1]) == (True, ".")
    half_open = seen(0) // 2 + seen(50) // 2
    assert finally_decided(site.watch(passing([half_open, seen(0, 3)]))) == ["p0", "p0"]


@sqlite_only
def test_a_look_that_many_share_is_weak_evidence_and_early_names_are_taken_back(site):
    site.enroll("Ana", seen(0, vest=0.8))
    strangers = [seen(each, vest=0.8) for each in range(1, 131)]
    assert sum(each.identity == "Ana" for each in site.identify_many(strangers[:100])) > 50
    events = list(site.watch(passing(strangers[:100])))
    assert finally_decided(events).count("Ana") <= 5
    assert len(site.sightings("Ana")) == 1 + finally_decided(events).count("Ana")
    assert not any(
        each.identity == "Ana" for each in site.identify_many(strangers[100:], camera="door")
    )
    assert site.identify(seen(0, 1, vest=0.8), camera="door").identity == "Ana"


@pytest.mark.parametrize("others", [0, 35])
def test_an_orange_vest_on_real_strangers(data, others):
    files = sorted((data("viper") / "cam_a").iterdir())
    vested = [read_image(each).copy() for each in files[:101]]
    for pixels in vested:
        pixels[23:70, 7:41] = 255, 120, 0
    with Gallery("g.db", {"cues": {"clothing": {}}, "annotators": []}) as gallery:
        gallery.enroll("Ana", vested[0])
        for file in files[200 : 200 + others]:
            gallery.enroll(file.stem, file)
        assert finally_decided(gallery.watch(passing(vested[1:]))).count("Ana") <= 5


def test_someone_enrolled_twice_is_no_common_look(site):
    enroll(site, range(20))
    before = site.identify(seen(3, 9)).candidates[0].evidence
    site.enroll("again", seen(3, 4))
    after = {each.identity: each.evidence for each in site.identify(seen(3, 9)).candidates}
    assert after["p3"] > 0.85 * before


def test_a_track_between_two_ids_joins_them_and_the_change_is_an_event(site):
    front, back = seen(1, noise=0), seen(2, noise=0)
    others = [seen(each) for each in range(10, 30)]
    events = list(
        site.watch(
            passing([*others, front, back, front // 2 + back // 2 + 1, front // 2 + back // 2])
        )
    )
    left = {each.track: each for each in events if each.event == "left"}
    assert left["0020"].identity != left["0021"].identity
    [revised] = [each for each in events if each.event == "revised"]
    assert revised.sighting == left[revised.track].sighting
    assert len(set(finally_decided(events)[20:])) == 1
    assert len(site.sightings(revised.identity)) == 4
    assert len(site.people()) == 21


def test_evidence_does_not_undo_what_a_user_merged(site):
    names = []
    for event in site.watch(passing([seen(each) for each in range(12)])):
        names.append(event.identity)
        if len(names) == 2:
            site.merge(*names)
    assert (len(site.sightings(names[1])), len(site.people())) == (2, 11)


def test_a_rejected_sighting_is_not_claimed(site):
    site.enroll("Ana", seen(1, vest=3))
    site.enroll("Bea", seen(1, vest=3))
    list(site.watch(passing([seen(1, 1, vest=3)])))
    [waiting] = site.reviews.pending()
    site.reviews.reject(waiting.sighting, "Ana")
    site.reviews.reject(waiting.sighting, "Bea")
    assert site.enroll("Ana", seen(1, 1, vest=3)).claimed == 0
    assert site.enroll("Di", seen(1, 1, vest=3)).claimed == 1


def test_at_once_in_two_cameras_may_be_one_person(gallery):
    feeds = [feed(name, 6, crossing(30, 0, row), time=NOW) for name, row in (("a", 5), ("b", 90))]
    assert len(set(finally_decided(gallery.watch(*feeds)))) == 1


def standing(person):
    return person, 40, lambda time: 100 + round(20 * np.sin(time))


@sqlite_only
@pytest.mark.parametrize("how", ["not", "renamed", "enrolled"])
def test_a_long_visit_is_one_visit_also_if_named_meanwhile(gallery, how):
    events, door = [], feed("door", 90, standing(30))
    for event in gallery.watch(door, tracks="t.csv"):
        events.append(event)
        if event.event == "identified" and event.anonymous and how == "renamed":
            gallery.rename(event.identity, "Ana")
        elif event.event == "identified" and event.anonymous and how == "enrolled":
            assert gallery.enroll("Ana", crop(30, 4)[2:126, 8:48]).claimed == 1
    name = events[-1].identity
    assert (name == "Ana", len(gallery.people())) == (how != "not", 11)
    assert [round(each.seconds) for each in gallery.sightings(name) if each.seconds] == [90]
    with open("t.csv", newline="") as file:
        assert {row["person"] for row in csv.DictReader(file)} == {name}
    assert finally_decided(gallery.watch(door)) == [name]
    assert sum(bool(each.seconds) for each in gallery.sightings(name)) == 1


@sqlite_only
def test_naming_a_returning_stranger_in_view_does_not_split_them(gallery, location):
    [first] = finally_decided(gallery.watch(feed("door", 6, crossing(30, 0), time=NOW)))
    with Gallery(location, CLASSIC | {"false_match_rate": 0.05}) as watching:
        for event in watching.watch(feed("yard", 12, standing(30), time=NOW + 60)):
            if (event.event, event.identity) == ("identified", first):
                gallery.rename(first, "Ana")
    assert (event.identity, len(gallery.sightings("Ana")), len(gallery.people())) == ("Ana", 2, 11)


def test_search_lists_the_best_sightings_match_or_not(site):
    list(site.watch(passing([seen(each % 3, each) for each in range(9)])))
    found, nobody = site.search(seen(1, 50), top=4), site.search(seen(77), top=4)
    assert [each.identity == found.match.identity for each, _ in found.found] == [1, 1, 1, 0]
    evidence = [each.evidence for each, _ in found.found]
    assert evidence == sorted(evidence, reverse=True)
    assert (nobody.match.identity, len(nobody.found), bool(nobody.match.reason)) == (None, 4, True)


def test_watch_says_why_there_is_no_name_and_why_each_cue_abstained():
    with Gallery("g.db") as gallery:
        *_, left = gallery.watch(feed("door", 6, crossing(30, 0)))
    assert left.reason == "Nobody is enrolled."
    assert "skeleton" in left.abstained["skeleton-gait"]


@sqlite_only
def test_the_work_for_a_stranger_does_not_grow_with_those_before(site, monkeypatch):
    pairs, loaded, fuse, load = [], [], Matcher.fuse, identify.load

    def counting(matcher, probes, *arguments, **options):
        pairs.append(len(probes) * len(matcher.names))
        return fuse(matcher, probes, *arguments, **options)

    monkeypatch.setattr(Matcher, "fuse", counting)
    monkeypatch.setattr(identify, "load", lambda *given: loaded.append(load(*given)) or loaded[-1])
    work = []
    for first, last in ((0, 40), (41, 200)):
        list(site.watch(passing([seen(each) for each in range(first, last)])))
        del pairs[:], loaded[:]
        list(site.watch(passing([seen(last)])))
        work.append((sum(pairs), sum(map(len, loaded))))
    assert len(site.people()) >= 195
    assert min(work[1]) > 0
    assert (np.array(work[1]) < 1.5 * np.array(work[0])).all()
