from pathlib import Path

import pytest

from helpers import CLASSIC, crop, query, reid, reid_json, stored_bytes, write_people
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


def test_rejections_can_be_taken_back(gallery, doubt):
    reviews, before = gallery.reviews, gallery.reviews.get(doubt)
    assert sum(before.probabilities.values()) == pytest.approx(1, abs=0.05)
    reviews.reject(doubt)
    assert (reviews.count(), reviews.count(rejected=True)) == (0, 1)
    assert [each.rejected for each in reviews.pending(rejected=True)] == [before.candidates]
    reviews.undo(doubt, "twin")
    assert [each.identity for each in reviews.pending()[0].candidates] == ["twin"]
    reviews.undo(doubt)
    assert reviews.pending() == [before]
    with pytest.raises(NotFoundError, match="no rejection"):
        reviews.undo(doubt)


def test_the_queue_comes_in_pages(gallery, doubt):
    held = [doubt, *(gallery.identify_or_ask(crop(1, view))[1] for view in range(6, 10))]
    pages = [gallery.reviews.pending(2, before=each) for each in (None, held[3], held[1])]
    assert [each.sighting for page in pages for each in page] == held[::-1]


def test_one_picture_is_never_put_under_two_people(gallery, doubt):
    assert gallery.identify_or_ask(crop(1, 5), camera="door")[1] == doubt
    assert [each.camera for each in gallery.reviews.pending()] == ["door"]
    gallery.enroll("third", crop(1, 5))
    assert (gallery.reviews.count(), gallery.people(named=False)) == (0, [])
    gallery.enroll("fourth", crop(1, 6), crop(1, 7))
    match, sighting = gallery.identify_or_ask(crop(1, 5))
    assert (match.decision, sighting) == ("undecided", None)


def test_nobody_is_offered_on_no_evidence(gallery):
    match, sighting = gallery.identify_or_ask(crop(1)[:10, :5])
    assert (match.decision, match.leads(), sighting) == ("undecided", [], None)


def test_merges_are_undone_in_turn_with_nothing_lost(gallery, doubt, location):
    def contents():
        seen = {p.name: [s.source for s in gallery.sightings(p.name)] for p in gallery.people()}
        tables = [query(f"select * from {t} order by 1", location) for t in ("identities", "audit")]
        return gallery.people(named=False), seen, gallery.reviews.pending(), tables

    gallery.enroll("person-2", "people/person-3/0.png")
    gallery.journal.record("desk", "show", ["person-2", "twin"])
    before, held = contents(), gallery.reviews.get(doubt).identity
    for name, into in (("person-2", "person-3"), (held, "twin"), ("twin", "person-3")):
        gallery.merge(name, into)
    assert gallery.merged("person-3") == ["twin", held, "person-2"]
    gallery.enroll("twin", crop(40))
    with pytest.raises(GalleryError, match="now called 'twin'"):
        gallery.unmerge("person-3")
    gallery.forget("twin")
    assert reid_json("gallery", "unmerge", "person-3")[0]["unmerged"] == "twin"
    assert [gallery.unmerge(name) for name in ("twin", "person-3")] == [held, "person-2"]
    assert contents() == before
    with pytest.raises(NotFoundError, match="nobody has been merged"):
        gallery.unmerge("person-3")


def test_a_merged_name_is_erased_with_its_person(gallery, location):
    gallery.rename("person-2", "Quirinus")
    gallery.merge("Quirinus", "person-3")
    gallery.forget("person-3")
    assert b"uirinus" not in stored_bytes(location)


def test_names_are_found_whatever_their_case_and_accents(gallery):
    for person, name in enumerate(("Zoë", "ŁUKASZ", "Straße", "100%")):
        gallery.rename(f"person-{person}", name)
    for asked, name in (
        ("zoe", "Zoë"),
        ("Łuk", "ŁUKASZ"),
        ("luk", "ŁUKASZ"),
        ("SS", "Straße"),
        ("%", "100%"),
    ):
        assert [each.name for each in gallery.people(containing=asked)] == [name]
