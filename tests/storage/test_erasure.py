"""What is erased goes whole, and nothing goes by surprise."""

import csv
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest

from helpers import CLASSIC, crop, query, reid, reid_json, sqlite_only, stored_bytes, write_people
from reid_plugins import Config, Erasure, Gallery, InputError
from videos import crossing, feed

DAY = 86400
LENIENT = CLASSIC | {"false_match_rate": 0.1}


@pytest.fixture
def clock(monkeypatch):
    """Sets how far ahead of the true time the clock is."""
    true = time.time
    return lambda ahead: monkeypatch.setattr(time, "time", lambda: true() + ahead)


def stranger(gallery, person, name="door"):
    *_, left = gallery.watch(feed(name, 6, crossing(person, 0)))
    assert left.anonymous
    return left.identity


def anonymous(gallery):
    return [each.name for each in gallery.people() if each.expires]


def test_forget_takes_the_tracks_that_wait_for_a_verdict_on_that_person(gallery, location):
    gallery.enroll("twin", crop(1, 2), crop(1, 3))
    doubtful, other = stranger(gallery, 1), stranger(gallery, 40, "yard")
    [waiting] = gallery.reviews.pending()
    [(copy,)] = query(f"select data from kept where observation_id = {waiting.sighting}", location)
    said = reid("gallery", "forget", "twin", typed="y\n")
    assert said.output.count("3 observations, 1 named person, 1 anonymous id") == 2
    assert (gallery.reviews.pending(), anonymous(gallery)) == ([], [other])
    assert doubtful not in str(gallery.journal.events(0))
    assert copy[3000:3060] not in stored_bytes(location)


def test_forget_takes_the_visits_from_before_someone_was_enrolled(gallery, location):
    stranger(gallery, 30, "Quux")
    other = stranger(gallery, 31, "yard")
    with Gallery(location, CLASSIC | {"false_match_rate": 1e-9}) as too_strict_to_claim:
        too_strict_to_claim.enroll("Ana", crop(30, 4)[2:126, 8:48])
    assert gallery.forget("Ana", dry_run=True) == Erasure(2, people=1, anonymous=1)
    reid("gallery", "forget", "Ana", "--yes", "--preset", "classic")
    assert anonymous(gallery) == [other]
    assert b"Quux" not in stored_bytes(location)


def test_someone_forgotten_while_in_view_is_stored_no_more(gallery, location):
    door = feed("door", 13, crossing(3, 0, 5), crossing(4, 0, 105), crossing(5, 7))
    for person in (3, 4, 5):
        gallery.enroll(f"person-{person}", crop(person)[4:124, 10:46])
    with Gallery(location, LENIENT) as lenient:
        for event in lenient.watch(door, tracks="t.csv"):
            if (event.event, event.identity) == ("identified", "person-3"):
                gallery.forget("person-3")
            if (event.event, event.identity) == ("identified", "person-4"):
                gallery.rename("person-4", "Ana")
            if (event.event, event.identity) == ("left", "person-5"):
                gallery.forget("person-5")
    assert (len(gallery.people()), anonymous(gallery), len(gallery.sightings("Ana"))) == (8, [], 4)
    with open("t.csv", newline="") as file:
        assert {row["person"] for row in csv.DictReader(file)} == {"", "Ana"}


@sqlite_only
@pytest.mark.parametrize("setting", ["retention: 6m", "watch: {anonymous_for: 6m}"])
def test_a_bare_m_is_refused_wherever_a_duration_erases(gallery, clock, setting):
    clock(DAY)
    Path("c.yaml").write_text(setting)
    for options in (("--config", "c.yaml"), ("--older-than", "6m")):
        refusal = reid("gallery", "prune", "--yes", *options, status=2).stderr
        assert "6min for minutes or 6mo for months" in refusal
    assert reid_json("gallery", "prune", "--yes", "--older-than", "6mo") == [{"erased": 0}]
    assert reid_json("gallery", "prune", "--yes", "--older-than", "6min") == [{"erased": 20}]
    assert Config(cues={"a": {"lifetime": "6m"}}).cues["a"].lifetime == timedelta(minutes=6)


def tidy(location, retention):
    with Gallery(location, CLASSIC | {"retention": retention}) as running:
        return running.tidy()


def test_retention_takes_everyone_if_time_has_simply_passed(gallery, location, clock, caplog):
    erased = []
    for day in range(32):
        clock(day * DAY)
        erased.append(tidy(location, "30d"))
    assert (erased, gallery.people()) == ([0] * 30 + [20, 0], [])
    assert "retention erased 20 observations, 10 named people" in caplog.text


@pytest.mark.parametrize(("ahead", "retention"), [(2 * DAY, "30h"), (400 * DAY, "30d")])
def test_retention_holds_after_the_setting_or_the_clock_changed(
    gallery, location, clock, caplog, ahead, retention
):
    clock(2 * DAY)
    tidy(location, "30d")
    clock(ahead)
    assert tidy(location, retention) == 0
    assert "10 of the 10 named people" in caplog.text
    for person in range(20, 32):
        gallery.enroll(f"new-{person}", crop(person))
    assert (tidy(location, retention), len(gallery.people())) == (0, 22)
    assert [(e.actor, e.action) for e in gallery.journal.entries()] == [("retention", "hold")]
    prune = "gallery", "prune", "--older-than", retention
    assert "on hold" in reid(*prune, "--routine", status=1).stderr
    assert "Erased 20 observations, 10 named people" in reid(*prune, "--yes").stdout
    gallery.enroll("late", crop(40), time=1.7e9)
    assert tidy(location, retention) == 1


def test_a_hold_ends_when_the_setting_is_mended(gallery, location, clock):
    clock(2 * DAY)
    gallery.enroll("old", crop(40), time=1.7e9)
    assert [tidy(location, each) for each in ("30s", "30d")] == [0, 1]


def test_whoever_prune_leaves_can_be_found(gallery, location, clock):
    with Gallery(location, LENIENT) as lenient:
        list(lenient.watch(feed("door", 6, crossing(3, 0), time=time.time() + 600)))
    clock(600)
    gallery.enroll_folder(write_people(Path("others"), 3, views=1), time=time.time())
    assert gallery.prune(timedelta(minutes=5)) == 20
    assert [each.name for each in gallery.people()] == [f"person-{n}" for n in range(4)]
    assert gallery.identify(crop(3, 5)[2:126, 8:48]).candidates[0].identity == "person-3"


def test_dropping_templates_leaves_nobody_listed_without_any(gallery, location):
    with Gallery(location, CLASSIC | {"keep_observations": False}) as bare:
        bare.enroll("Ana", crop(30))
    said = reid("gallery", "reindex", "--drop-unkept", "--yes", "--preset", "fast").stdout
    assert "to enroll again: Ana" in said
    assert [bool(each.templates) for each in gallery.people()] == [True] * 10


def test_only_a_real_name_ends_an_expiry(gallery, clock, caplog):
    first = stranger(gallery, 30)
    clock(3600)
    second, third = stranger(gallery, 31, "yard"), stranger(gallery, 32, "hall")
    gallery.rename(first, f" {first} ")
    with pytest.raises(InputError, match="rename it"):
        gallery.enroll(first, crop(30))
    with pytest.raises(InputError, match="not a name"):
        gallery.rename(first, "anonymous-0123456789")
    assert gallery.merge(second, into=first) == first
    assert gallery.merge("person-1", into=third) == "person-1"
    for ahead, left in ((DAY + 1800, [first]), (DAY + 7200, [])):
        clock(ahead)
        gallery.tidy()
        assert anonymous(gallery) == left
    assert len(gallery.sightings("person-1")) == 3
    assert "erased what had expired: 2 observations, 1 anonymous id" in caplog.text


@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_a_transaction_in_another_database_keeps_no_bytes(
    gallery, location, postgres, monkeypatch, caplog
):
    import psycopg

    for name, person in (("Quirinus", 30), ("Xanthippe", 31)):
        gallery.enroll(name, crop(person))
    with psycopg.connect(postgres.new_database()) as other:
        other.execute("select pg_current_xact_id()")
        threading.Timer(0.5, other.commit).start()
        gallery.forget("Quirinus")
        assert b"uirinus" not in stored_bytes(location)
        monkeypatch.setattr("reid_plugins.storage.postgres.store._PATIENCE_SECONDS", 0)
        monkeypatch.setattr("reid_plugins.storage.database._RETRY_SECONDS", 0)
        other.execute("select pg_current_xact_id()")
        gallery.forget("Xanthippe")
        assert "open transaction" in caplog.text
    gallery.tidy()
    assert b"anthippe" not in stored_bytes(location)
