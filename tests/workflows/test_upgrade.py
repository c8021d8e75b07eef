"""A gallery that 0.2.0 filled, with every cue, from three simulated walkers."""

import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from helpers import Bands, crop, host_with, query, reid, sqlite_only
from reid_plugins import Gallery, GalleryError
from reid_plugins.workflows.admin import GalleryAdmin

OLD = Path(__file__).with_name("release-0.2.0.gallery")
CUES = "clothing gait face anthropometry skeleton-gait body-ratios height".split()  # noqa: SIM905
EVERY_CUE = {"cues": dict.fromkeys(CUES)}
TEMPLATES = "select cue, observation_id, fingerprint, data from templates order by 1, 2"


@pytest.fixture
def old(location):
    """Its templates, in the store."""
    if "://" in location:
        with GalleryAdmin(location) as roster:
            roster.import_from(OLD)
    else:
        shutil.copy(OLD, location)
    return query(TEMPLATES, location)


def changed(old, location):
    return {
        now[0] for before, now in zip(old, query(TEMPLATES, location), strict=True) if before != now
    }


def assert_matches(gallery, simulated):
    for person, name in enumerate(("Ana", "Zoë", "Kim"), 1):
        best = gallery.identify(simulated(f"people={person}&fps=12"), time=1.7e9).candidates[0]
        assert best.identity == name
        assert set(best.cues) >= set(CUES[:5])
        assert best.cues["clothing"].score > 0.8


def test_it_matches_with_no_step_by_hand_and_is_rebuilt_once(old, location, simulated):
    steps = []
    for _ in range(2):
        with Gallery(location, EVERY_CUE, progress=lambda *step: steps.append(step)) as gallery:
            assert [each.templates for each in gallery.people()] == [dict.fromkeys(CUES, 1)] * 3
            assert_matches(gallery, simulated)
    assert steps == [(3, 3)]
    assert changed(old, location) == {"clothing", "face", "anthropometry", "skeleton-gait"}


def test_a_second_opener_waits_and_has_nothing_left_to_do(old, location, caplog):
    steps = []
    second = threading.Thread(target=lambda: Gallery(location, progress=note).close())

    def note(done, total):
        steps.append(done)
        second.start()
        while "waiting for its upgrade" not in caplog.text:
            second.join(0.02)
            assert second.is_alive()

    Gallery(location, progress=note).close()
    second.join()
    assert steps == [3]


def test_after_a_kill_the_next_process_carries_on(old, location, simulated):
    script = f"""
import os, signal
from reid_plugins import Gallery
from reid_plugins.perception import pipeline
from reid_plugins.workflows import enroll
pipeline._IMAGES_A_BATCH = enroll._COMMIT_ITEMS = 1
Gallery({location!r}, progress=lambda done, total: os.kill(os.getpid(), signal.SIGKILL))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    steps = []
    with Gallery(location, progress=lambda *step: steps.append(step)) as gallery:
        assert_matches(gallery, simulated)
    assert steps == [(2, 2)]


def test_where_nothing_was_kept_nothing_is_deleted(old, location, simulated):
    query("delete from kept where observation_id = 2", location)
    with Gallery(location) as gallery, pytest.raises(GalleryError, match=r"1 obs.*--drop-unkept"):
        gallery.identify(crop(1))
    assert changed(old, location) == set()
    reid("gallery", "reindex", "--drop-unkept", "--yes")
    with Gallery(location) as gallery:
        assert gallery.identify(simulated("people=1&fps=12")).candidates[0].identity == "Ana"


@sqlite_only
def test_another_configuration_is_no_upgrade(old, location):
    with Gallery(location, preset="fast") as other, pytest.raises(GalleryError, match="other opt"):
        other.identify(crop(1))
    assert changed(old, location) == set()


@sqlite_only
def test_a_file_that_may_not_be_changed_is_rebuilt_in_a_copy(old, location, simulated, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: Path(path).name != location)
    with Gallery(location) as gallery:
        assert_matches(gallery, simulated)
    assert Path(location).read_bytes() == OLD.read_bytes()


def test_an_old_backup_goes_into_a_new_gallery_and_stays_as_it_is(location, simulated):
    shutil.copy(OLD, "backup.db")
    with Gallery(location) as gallery:
        gallery.enroll("new", simulated("people=4&fps=12"))
        assert gallery.import_from("backup.db") == 3
        assert_matches(gallery, simulated)
    assert Path("backup.db").read_bytes() == OLD.read_bytes()


def test_a_plugins_new_version_rebuilds_too():
    config = {"cues": {"bands": {}}, "annotators": []}
    with Gallery("g.db", config, host=host_with(bands=Bands)) as gallery:
        gallery.enroll("a", crop(1))
    newer = type("Newer", (Bands,), {"version": "2"})
    with Gallery("g.db", config, host=host_with(bands=newer)) as gallery:
        assert gallery.identify(crop(1)).candidates[0].identity == "a"
    with Gallery("g.db", config, host=host_with(bands=Bands)) as older, pytest.raises(GalleryError):
        older.identify(crop(1))
