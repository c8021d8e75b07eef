from pathlib import Path

import pytest

from helpers import CLASSIC, crop, reid, write_people
from reid_plugins import Gallery, GalleryError, NotFoundError
from videos import crossing, feed


@pytest.fixture
def doubt(gallery):
    gallery.enroll("twin", crop(1, 2), crop(1, 3))
    match, sighting = gallery.identify_or_ask(crop(1, 5))
    assert match.decision == "undecided"
    return sighting


def test_only_the_undecided_are_kept_and_only_once(gallery, doubt):
    assert gallery.identify_or_ask(crop(3, 5))[1] is None
    match, again = gallery.identify_or_ask(crop(1, 5))
    [waiting] = gallery.reviews.pending()
    assert again == waiting.sighting == doubt
    assert {each.identity for each in waiting.candidates} >= {"person-1", "twin"}
    assert waiting.identity not in [each.identity for each in match.candidates]


def test_a_search_does_not_find_the_probe_itself(gallery, doubt):
    found = gallery.search(crop(1, 5), top=4).found
    assert {each.identity for each, _ in found} == {"person-1", "twin"}


def test_a_confirmed_probe_joins_its_person(gallery, doubt):
    gallery.reviews.confirm(doubt, "twin")
    assert doubt in [each.id for each in gallery.sightings("twin")]
    assert (gallery.reviews.pending(), len(gallery.people())) == ([], 11)
    assert gallery.identify(crop(1, 5)).candidates[0].identity == "twin"
    with pytest.raises(NotFoundError, match="no verdict"):
        gallery.reviews.confirm(doubt, "person-1")


def test_both_verdicts_feed_the_calibration(gallery, doubt):
    gallery.enroll_folder(write_people(Path("more"), 12))
    for name in ("once", "again"):
        gallery.enroll(name, crop(40, len(name)))
    before = gallery.calibrate()
    gallery.set_calibration(None)
    gallery.reviews.reject(doubt, "twin")
    gallery.reviews.confirm(gallery.identify_or_ask(crop(40, 9))[1], "once")
    after = gallery.calibrate()
    assert (after.people - before.people, before.rejected, after.rejected) == (1, 0, 1)
    assert "twin" not in [each.identity for each in gallery.reviews.pending()[0].candidates]


def test_forgetting_a_candidate_erases_the_probe_held_for_them(gallery, doubt):
    gallery.forget("twin")
    assert (gallery.picture(doubt), len(gallery.people())) == (None, 10)


def test_naming_a_held_probe_enrolls_it(gallery, doubt):
    gallery.rename(gallery.reviews.pending()[0].identity, "third")
    assert gallery.reviews.pending() == []
    assert gallery.identify(crop(1, 5)).candidates[0].identity == "third"


def test_watch_asks_about_a_track_that_it_cannot_decide(gallery, location):
    gallery.enroll("twin", crop(1, 2), crop(1, 3))
    with Gallery(location, CLASSIC) as watching:
        *_, left = watching.watch(feed("door", 6, crossing(1, 0)))
    [waiting] = gallery.reviews.pending()
    assert (waiting.identity, waiting.camera) == (left.identity, "door")
    gallery.reviews.confirm(waiting.sighting, "person-1")
    assert list(gallery.journal.events(0).values())[-1]["identity"] == "person-1"


def test_split_undoes_a_wrong_merge(gallery):
    theirs = [each.id for each in gallery.sightings("person-2")]
    gallery.merge("person-2", "person-3")
    everything = [each.id for each in gallery.sightings("person-3")]
    for sightings, name in ((everything, "x"), ([999], "x"), (theirs, "person-4")):
        with pytest.raises(GalleryError):
            gallery.split("person-3", sightings, name)
    reid("gallery", "split", "person-3", "found", *theirs)
    assert [gallery.identify(crop(n, 7)).identity for n in (2, 3)] == ["found", "person-3"]
