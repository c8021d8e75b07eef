import subprocess
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from helpers import (
    CLASSIC,
    REID,
    crop,
    query,
    reid,
    reid_json,
    reid_process,
    save,
    sqlite_only,
    stored_bytes,
    write_people,
)
from reid_plugins import ConfigError, Gallery, GalleryError, InputError
from reid_plugins.io.packing import pack_observation, unpack_observation
from reid_plugins.storage import schema


def test_enroll_and_identify_from_paths_and_arrays(gallery):
    by_array = gallery.identify(crop(3, 7))
    by_path = gallery.identify(save(Path("probe.png"), crop(3, 7)))
    assert (by_array.decision, by_array.identity) == ("match", "person-3")
    assert (
        by_path.candidates[0].cues["clothing"].score
        == by_array.candidates[0].cues["clothing"].score
    )
    assert len({each.identity for each in by_path.candidates}) == 5
    assert gallery.identify(crop(77)).identity is None


def test_the_json_of_identify(people, location):
    reid("enroll", people, "--preset", "classic")
    [match] = reid_json("identify", "people/person-2/1.png", "--top", 3, "--preset", "classic")
    assert set(match) == {
        "source",
        "decision",
        "identity",
        "probability",
        "candidates",
        "abstained",
        "reason",
    }
    assert (match["source"], match["identity"]) == ("people/person-2/1.png", "person-2")
    assert len(match["candidates"]) == 3
    assert set(match["candidates"][0]["cues"]["clothing"]) == {"score", "evidence"}
    assert "reid models pull yunet" in match["abstained"]["face"]


def test_enrolling_a_file_twice_adds_nothing(gallery, people):
    again = gallery.enroll_folder(people)
    assert (again.added, again.already_present) == (0, 20)
    assert gallery.enroll("person-1", save(Path("copy.bmp"), crop(1, 0))).added == 0


def test_an_empty_gallery_knows_nobody(location):
    with Gallery(location, CLASSIC) as gallery:
        assert gallery.identify(crop(0)).decision == "unknown"


def test_the_migrations_build_the_schema(gallery):
    with gallery._database.reading() as connection:
        options = {
            "version_table": schema.VERSION_TABLE,
            "include_name": lambda name, *_: name != "vectors",
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    assert all(each.stat().st_mode & 0o077 == 0 for each in Path().glob("gallery.db"))


@sqlite_only
def test_files_that_are_not_this_gallery_are_left_alone(gallery):
    query("update reid_format set version_num = '99'", "gallery.db")
    query("create table other (a)", "other.db")
    Path("notes.db").write_text("not a database at all, but somebody's notes")
    for name, message in (("gallery", "upgrade"), ("other", "another program"), ("notes", "not a")):
        before = Path(f"{name}.db").read_bytes()
        with pytest.raises(GalleryError, match=message):
            Gallery(f"{name}.db")
        assert Path(f"{name}.db").read_bytes() == before
    assert "no such gallery" in reid("identify", "x.png", "-g", "typo.db", status=2).stderr


def test_forget_leaves_neither_name_nor_templates(gallery, location):
    gallery.enroll("Zoë Quux", save(Path("Zoë Quux.png"), crop(50)), crop(50, 1))
    gallery.journal.record("admin", "identify", ["Zoë Quux"], "", [{"identity": "Zoë Quux"}])
    query("analyze" if "://" in location else "select 1", location)
    owner = "select o.id from observations o join people p on p.id = person_id where p.id = 11"
    secrets = [b"Quux"] + [
        blob[200:260]
        for table in ("templates", "kept")
        for (blob,) in query(
            f"select data from {table} where observation_id in ({owner})", location
        )
    ]
    before = stored_bytes(location)
    assert sum(each in before for each in secrets) >= 3
    gallery.rename("Zoë Quux", "Zoë Quux II")
    gallery.forget("Zoë Quux II")
    left = stored_bytes(location)
    assert not any(each in left for each in secrets)
    assert len(gallery.people()) == 10


def test_two_writers_at_once_both_succeed(location):
    write_people(Path("a"), 40)
    write_people(Path("b"), 40, views=3)
    writers = [subprocess.Popen([*REID, "enroll", each, "--preset", "classic"]) for each in "ab"]
    assert [each.wait() for each in writers] == [0, 0]
    assert query("select count(*) from observations", location) == [(120,)]


@sqlite_only
def test_a_kill_leaves_each_observation_whole_or_absent(location):
    write_people(Path("people"), 300, views=4)
    Gallery("gallery.db").close()
    command = [*REID, "enroll", "people", "--preset", "classic"]
    writer = subprocess.Popen(command)
    while writer.poll() is None and not Path("gallery.db-journal").exists():
        time.sleep(0.001)
    writer.kill()
    writer.wait()
    assert query("pragma integrity_check", location) == [("ok",)]
    counts = ("observations", "kept", "templates where cue = 'clothing'")
    assert len({query(f"select count(*) from {each}", location)[0] for each in counts}) == 1
    subprocess.run(command, check=True)
    assert query("select count(*) from observations", location) == [(1200,)]


def test_other_options_are_an_error_until_reindexed(gallery, location):
    with Gallery(location, {"cues": {"clothing": {}}}) as changed:
        for action in (lambda: changed.identify(crop(1)), lambda: changed.enroll("x", crop(1))):
            with pytest.raises(GalleryError, match="reid gallery reindex"):
                action()
        assert changed.reindex().rebuilt == 20
        score = changed.identify(crop(1)).candidates[0].cues["clothing"].score
    assert score == pytest.approx(1, abs=1e-3)


def test_reindexing_everything_does_not_wait_for_itself(location):
    with Gallery(location, CLASSIC) as gallery:
        gallery.enroll_folder(write_people(Path("people"), 40))
    done = reid_process("gallery", "reindex", "--all", "--preset", "classic", timeout=60)
    assert "of 80 observation(s)" in done.stdout


def test_with_nothing_kept_there_are_no_pictures_and_reindex_changes_nothing(people, location):
    with Gallery(location, CLASSIC | {"keep_observations": False}) as gallery:
        gallery.enroll_folder(people)
        assert gallery.picture(gallery.sightings("person-0")[0]) is None
    assert "nothing was changed" in reid("gallery", "reindex", status=1).stderr
    assert query("select count(data) from templates", location) == [(20,)]


def test_a_reader_sees_what_another_has_written(gallery, location):
    gallery.identify(crop(40))
    with Gallery(location, CLASSIC) as other:
        other.enroll("late", crop(40))
    assert gallery.identify(crop(40, 1)).identity == "late"


def test_the_gallery_commands(gallery):
    reid("gallery", "rename", "person-0", "'; drop table people; --")
    reid("gallery", "rename", "person-1", "person-2", status=1)
    reid("gallery", "merge", "person-1", "person-2")
    [shown] = reid_json("gallery", "show", "person-2", "--pictures", "out")
    assert len(shown["observations"]) == len(list(Path("out").iterdir())) == 4
    reid("gallery", "forget", "person-3", typed="n\n", status=1)
    reid("gallery", "forget", "person-4", "--yes")
    assert "'person-5'" in reid("gallery", "show", "persn-5", status=1).stderr
    names = [each["name"] for each in reid_json("gallery", "list")[0]]
    assert names == ["'; drop table people; --", *(f"person-{n}" for n in (2, 3, 5, 6, 7, 8, 9))]


def test_prune_erases_only_the_old(gallery):
    gallery.enroll("old", crop(30), time=time.time() - 3 * 86400)
    gallery.enroll("person-0", crop(0, 8), time=time.time() - 3 * 86400)
    assert gallery.prune(timedelta(days=4)) == 0
    assert reid_json("gallery", "prune", "--older-than", "2d", "--yes") == [{"erased": 2}]
    assert [each.observations for each in gallery.people()] == [2] * 10


def test_export_and_import_give_the_same_answers(gallery):
    reid("gallery", "export", "backup.db")
    with pytest.raises(ConfigError, match="does not overwrite"):
        gallery.export("backup.db")
    with Gallery("restored.db", CLASSIC) as restored:
        assert (restored.import_from("backup.db"), restored.import_from("backup.db")) == (20, 0)
        assert restored.people() == gallery.people()
        probe, now = crop(5, 5), time.time()
        assert restored.identify(probe, time=now) == gallery.identify(probe, time=now)


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201])
def test_names_that_cannot_be_shown_are_refused(gallery, name):
    with pytest.raises(InputError, match="name must"):
        gallery.enroll(name, crop(0))


def test_what_is_kept_comes_back_whole(simulated):
    before = simulated("people=1&fps=12")
    after = unpack_observation(pack_observation(before))
    assert after.digest() == before.digest()
    assert (after.frame_rate, after.depths[0].lens) == (before.frame_rate, before.depths[0].lens)
    np.testing.assert_allclose(after.floor, before.floor, atol=1e-6)
