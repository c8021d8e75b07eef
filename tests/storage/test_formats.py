"""What released versions stored must open, whole, and move between the stores."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, crop, query, reid, reid_json, stored_bytes
from reid_plugins import Gallery, GalleryError

HERE = Path(__file__).parent


def assert_whole(old):
    assert [(p.name, p.observations) for p in old.people()] == [("Ana", 1), ("Zoë", 1)]
    [seen] = old.sightings("Zoë")
    assert (seen.camera, seen.time) == ("door", 1_700_000_000)
    np.testing.assert_array_equal(old.picture(seen), crop(2)[::2, ::2])
    assert [each.name for each in old.people(containing="ZOE")] == ["Zoë"]
    # By their trunks' colours, which formats before 4 did not store.
    assert len(old.search_by_description(upper="red")) == 2
    old.reindex(everything=True)
    assert old.identify(crop(2)[::2, ::2], time=seen.time).candidates[0].identity == "Zoë"


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_released_format_opens_whole(version):
    shutil.copy(HERE / f"format-{version}.gallery", "old.db")
    templates = query("select observation_id, cue, quality, shape, data from templates", "old.db")
    with Gallery("old.db", CLASSIC) as old:
        now = query("select observation_id, cue, quality, shape, data from templates", "old.db")
        assert now == templates
        assert_whole(old)
        if version > 1:
            assert [(e.actor, e.name) for e in old.journal.entries()] == [("desk", "Ana")]
            assert [each.name for each in old.tokens.holders().values()] == ["desk"]


def test_format_2s_tables_move_on_with_their_ids_and_everyone_can_be_found():
    shutil.copy(HERE / "format-2.gallery", "old.db")
    query("update observations set is_reference = 0 where id = 2", "old.db")
    query("update sqlite_sequence set seq = 70 where name = 'observations'", "old.db")
    with Gallery("old.db", CLASSIC) as old:
        assert_whole(old)
        old.enroll("new", crop(9))
        assert [each.id for each in old.sightings("new")] == [71]
        old.forget("Ana", "Zoë", "new")
    assert (
        query("select * from kept", "old.db") == query("pragma foreign_key_check", "old.db") == []
    )


def test_importing_an_old_backup_leaves_it_as_it_is(location):
    shutil.copy(HERE / "format-1.gallery", "backup.db")
    with Gallery(location, CLASSIC) as gallery:
        assert gallery.import_from("backup.db") == 2
        assert_whole(gallery)
    assert Path("backup.db").read_bytes() == (HERE / "format-1.gallery").read_bytes()


def test_an_erasure_that_format_1_left_unfinished_is_finished():
    shutil.copy(HERE / "format-1.gallery", "old.db")
    query("insert into settings values ('erasure_pending', 'true')", "old.db")
    with open("old.db", "r+b") as file:
        file.seek(4096 + 1000)
        file.write(b"a stale copy")
    Gallery("old.db", CLASSIC).close()
    assert b"a stale copy" not in stored_bytes("old.db")


def test_there_and_back_between_the_stores_loses_nothing(people, postgres):
    def contents(gallery):
        seen = [(s.source, s.camera, s.time, s.quality) for s in gallery.sightings("person-3")]
        waiting = [(each.identity, each.candidates) for each in gallery.reviews.pending()]
        audit = [(e.time, e.actor, e.name) for e in gallery.journal.entries()]
        match = gallery.identify(crop(5, 5), time=1.8e9, camera="a")
        picture = gallery.picture("person-3").tobytes()
        return gallery.people(), seen, waiting, audit, gallery.calibration(), match, picture

    database = postgres.new_database()
    with Gallery("first.db", CLASSIC) as first:
        first.enroll_folder(people, camera="a")
        first.enroll("twin", crop(1, 0), crop(1, 1), camera="a")
        for person in range(20, 23):
            first.enroll(str(person), crop(person), crop(person, 1))
        first.calibrate()
        assert first.identify_or_ask(crop(1, 5))[1]
        first.journal.record("desk", "search", ["person-3", "twin"])
        expected = contents(first)
    reid("gallery", "import", "first.db", "-g", database)
    assert reid_json("gallery", "import", "first.db", "-g", database) == [{"imported": 0}]
    reid("gallery", "export", "back.db", "-g", database)
    reid("gallery", "import", database, "-g", "direct.db")
    for place in (database, "back.db", "direct.db"):
        with Gallery(place, CLASSIC) as copy:
            assert contents(copy) == expected


def test_a_database_that_cannot_be_used_is_named_without_its_password(postgres, people):
    database = postgres.new_database()
    empty = reid("gallery", "list", "-g", database, status=2).stderr
    absent = reid("gallery", "list", "-g", f"{database}_typo", status=1).stderr
    enrolled = reid("enroll", people, "-g", database, "--preset", "classic").stdout
    assert "holds no gallery" in empty
    assert "does not exist" in absent
    assert "secret" not in empty + absent + enrolled
    query("create table other (a int)", other := postgres.new_database())
    with pytest.raises(GalleryError, match="another program"):
        Gallery(other)
