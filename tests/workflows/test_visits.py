"""Listing visits, against a plain filter of the same rows."""

import csv
import time
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest

from helpers import NINE, add_visits, reid, reid_json
from reid_plugins import ConfigError, NotFoundError
from servers import Service
from videos import crossing, feed

RNG = np.random.default_rng(0)
VISITS = [
    (str(RNG.choice(["Ana", "=1+1", "Zoë"])), str(RNG.choice(["door", "yard"])), *times)
    for times in zip(
        (NINE + 30.0 * RNG.integers(0, 20, 60)).tolist(), [20.0, 100.0] * 30, strict=True
    )
]


@pytest.fixture
def site(gallery):
    add_visits(gallery, VISITS)
    return gallery


def test_any_filter_in_pages_of_any_size_gives_each_visit_once(site):
    rng = np.random.default_rng(1)
    for _ in range(25):
        person, camera = rng.choice([None, "Ana", "Zoë"]), rng.choice([None, "door"])
        since = NINE + 10 * int(rng.integers(0, 60))
        filters = {
            "since": since,
            "until": (until := since + 200),
            "limit": int(rng.integers(1, 9)),
        }
        found = site.visits(person, camera, **filters)
        while found and (page := site.visits(person, camera, **filters, after=found[-1].cursor)):
            found += page
        expected = [
            (who, where, start, start + length)
            for who, where, start, length in sorted(VISITS, key=lambda each: each[2])
            if person in (None, who) and camera in (None, where)
            if start + length >= since and start < until
        ]
        assert [(v.person, v.camera, v.start, v.end) for v in found] == expected


def test_a_page_goes_on_after_a_visit_that_has_been_erased(site):
    everything = site.visits()
    site.forget(everything[9].person)
    left = [each for each in everything[10:] if each.person != everything[9].person]
    assert site.visits(after=everything[9].cursor) == left


def test_ages_and_times_of_day(gallery):
    noon = datetime.combine(date.today(), datetime.min.time()).timestamp() + 12 * 3600
    add_visits(gallery, [("a", "door", time.time() - 9000, 5), ("b", "door", time.time() - 60, 5)])
    assert [each.person for each in gallery.visits(since="2h")] == ["b"]
    add_visits(gallery, [("c", "yard", noon, 5)])
    assert gallery.visits(camera="yard", since="9:00", until="13:30")
    assert not gallery.visits(camera="yard", since="13:30")


@pytest.mark.parametrize(
    ("filters", "error", "message"),
    [
        ({"camera": "dor"}, NotFoundError, "nearest valid one is 'door'"),
        ({"person": "Anna"}, NotFoundError, "Anna"),
        ({"since": "1h", "until": "2h"}, ConfigError, "must be before"),
        ({"since": "2x"}, ConfigError, "not a duration"),
        ({"after": "1 OR 1"}, ConfigError, "not the cursor"),
    ],
)
def test_a_mistake_is_never_an_empty_list(site, filters, error, message):
    with pytest.raises(error, match=message):
        site.visits(**filters)


def test_the_command_as_json_csv_and_a_table(site):
    [listed] = reid_json("visits", "--camera", "door")
    expected = site.visits(camera="door")
    assert [datetime.fromisoformat(each["end"]).timestamp() for each in listed] == [
        each.end for each in expected
    ]
    for _ in range(2):
        reid("visits", "--csv", "v.csv")
    rows = list(csv.DictReader(Path("v.csv").read_text("utf-8").splitlines()))
    assert (len(rows), {each["person"] for each in rows}) == (60, {"Ana", "'=1+1", "Zoë"})
    cursor = reid("visits", "--limit", 59).stderr.split()[-1]
    assert len(reid("visits", "--after", cursor).stdout.splitlines()) == 3


def test_the_route_gives_the_same(site, location):
    with Service(location, "--preset", "classic") as service:
        first = service.reader.get("/api/visits?person=Ana&limit=5").json()
        rest = service.reader.get(f"/api/visits?person=Ana&after={first['next']}").json()
        assert service.reader.get("/api/visits?camera=dor").status_code == 404
    ids = [each["id"] for each in first["visits"] + rest["visits"]]
    assert (ids, rest["next"]) == ([each.id for each in site.visits("Ana")], None)


def test_what_watch_stores_is_a_visit_and_what_was_enrolled_is_not(gallery):
    assert gallery.visits() == []
    left = [e for e in gallery.watch(feed("door", 3, crossing(3, -1))) if e.event == "left"]
    [visit] = gallery.visits()
    assert (visit.person, visit.camera) == (left[0].identity, left[0].camera)
    assert visit.end - visit.start == pytest.approx(left[0].seconds, abs=0.01)
