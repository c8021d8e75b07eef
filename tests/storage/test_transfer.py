"""An import recognises people, whatever has been done to them since the export."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, crop, sqlite_only
from reid_plugins import Gallery, GalleryError
from videos import crossing, feed


def roll(gallery):
    return {each.name: each.observations for each in gallery.people()}


@pytest.mark.parametrize("seed", range(3))
def test_importing_ones_own_export_changes_nothing_after_any_regrouping(gallery, seed):
    gallery.export("backup.db")
    rng = np.random.default_rng(seed)
    for step in range(12):
        first, second = rng.choice(list(roll(gallery)), 2, replace=False).tolist()
        # Names of the export's people come free, and go to others.
        free = next(
            n
            for n in (*(f"person-{i}" for i in range(10)), f"new-{step}")
            if n not in roll(gallery)
        )
        own = [each.id for each in gallery.sightings(first)]
        if step % 3 == 0:
            gallery.merge(first, second)
        elif step % 3 == 1 and len(own) > 1:
            gallery.split(first, own[:1], free)
        else:
            gallery.rename(first, free)
    before = roll(gallery)
    assert (gallery.import_from("backup.db"), roll(gallery)) == (0, before)


def test_what_another_site_added_goes_to_the_renamed_person(gallery):
    gallery.export("there.db")
    gallery.rename("person-1", "Ana")
    with Gallery("there.db", CLASSIC) as there:
        there.enroll("person-1", crop(1, 5))
        there.journal.record("desk", "show", ["person-1"])
    assert gallery.import_from("there.db") == 1
    assert (roll(gallery)["Ana"], len(roll(gallery))) == (3, 10)
    assert [each.name for each in gallery.journal.entries()] == ["Ana"]


def test_a_name_given_elsewhere_replaces_an_anonymous_id(gallery):
    walks = crossing(30, 0, 5), crossing(31, 1, 105)
    first, second = (
        e.identity for e in gallery.watch(feed("door", 7, *walks)) if e.event == "left"
    )
    gallery.export("there.db")
    with Gallery("there.db", CLASSIC) as there:
        there.rename(first, "Ana")
        there.merge(second, "person-2")
        expected = there.people()
    assert (gallery.import_from("there.db"), gallery.people()) == (0, expected)


def test_namesakes_of_two_galleries_are_one_from_then_on(gallery):
    with Gallery("other.db", CLASSIC) as other:
        other.enroll("person-1", crop(1, 5))
    gallery.import_from("other.db")
    gallery.rename("person-1", "Ana")
    assert (gallery.import_from("other.db"), roll(gallery)["Ana"], len(roll(gallery))) == (0, 3, 10)


def test_two_people_are_not_joined_because_one_now_has_the_others_name(gallery):
    gallery.export("backup.db")
    gallery.forget("person-2")
    gallery.rename("person-1", "person-2")
    before = roll(gallery)
    with pytest.raises(GalleryError, match="rename one of the two"):
        gallery.import_from("backup.db")
    assert roll(gallery) == before


@sqlite_only
@pytest.mark.parametrize("version", [1, 2])
def test_an_export_from_before_lasting_ids_is_recognised_too(location, version):
    for name in (location, "backup.db"):
        shutil.copy(Path(__file__).with_name(f"format-{version}.gallery"), name)
    with Gallery(location, CLASSIC) as gallery:
        gallery.rename("Ana", "Anna")
        assert (gallery.import_from("backup.db"), roll(gallery)) == (0, {"Anna": 1, "Zoë": 1})
