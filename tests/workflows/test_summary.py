"""Routes and the summary, against figures worked out by hand and against counting by the second."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest

from helpers import NINE, add_visits, reid, reid_json, sqlite_only
from reid_plugins import Flow, Traffic
from reid_plugins.workflows.watch.render import Palette
from servers import Service
from videos import crossing, feed

ODD = "<b>yard"
VISITS = [
    # Lost for five seconds at the door; seen from the hall while still there; back after an hour.
    ("Ana", "door", NINE, 20),
    ("Ana", "door", NINE + 25, 35),
    ("Ana", "hall", NINE + 30, 10),
    ("Ana", ODD, NINE + 90, 30),
    ("Ana", "door", NINE + 3720, 5),
    ("anonymous-0123456789", "door", NINE + 3590, 20),
    ("anonymous-0123456789", ODD, NINE + 3660, 40),
]


@pytest.fixture
def site(gallery):
    add_visits(gallery, VISITS)
    return gallery


def test_a_route_joins_fragments(site):
    route = [(s.camera, s.start - NINE, s.end - NINE, len(s.sightings)) for s in site.route("Ana")]
    assert route == [
        ("door", 0, 60, 2),
        ("hall", 30, 40, 1),
        (ODD, 90, 120, 1),
        ("door", 3720, 3725, 1),
    ]
    assert [each.camera for each in site.route("Ana", since=NINE + 100, until=NINE + 999)] == [ODD]
    assert site.route("person-1") == []


def test_a_visit_of_years_ago_leaves_the_bars_wide_enough_to_see(site):
    add_visits(site, [("Bo", "door", NINE - 10**8, 20)])
    assert min(map(float, re.findall(r'<rect x="\S+" width="(\S+)%"', site.summary_page()))) > 5


def test_the_summary(site):
    found = site.summary(zone=ZoneInfo("UTC"))
    assert (found.people, found.named, found.visits, found.median_stay) == (2, 1, 7, 110)
    assert found.cameras == [
        Traffic(ODD, 2, 2, 35),
        Traffic("door", 2, 4, 20),
        Traffic("hall", 1, 1, 10),
    ]
    assert [(each.start.hour, each.people, each.cameras) for each in found.hours] == [
        (9, 2, {ODD: 1, "door": 2, "hall": 1}),
        (10, 2, {ODD: 1, "door": 2}),
    ]
    assert {begin: count for begin, count in found.stays.items() if count} == {0: 1, 60: 2}
    assert found.flows == [Flow("door", ODD, 2, 40), Flow("door", "hall", 1, 0)]
    [hour] = site.summary(since=NINE + 3600, zone=ZoneInfo("UTC")).hours
    assert (hour.start.hour, site.summary(until=NINE).median_stay) == (10, None)


@sqlite_only
@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "Europe/Berlin", "America/St_Johns"])
def test_hours_are_the_zones_also_as_its_clocks_go_back(gallery, zone):
    rng, night, zone = np.random.default_rng(0), 1_761_433_200, ZoneInfo(zone)
    starts, lengths = night + 60 * rng.integers(0, 300, 40), 60 * rng.integers(0, 90, 40)
    visits = [(f"p{n % 25}", "ab"[n % 2], int(starts[n]), int(lengths[n])) for n in range(40)]
    add_visits(gallery, visits)
    expected = defaultdict(set)
    for person, _, start, length in visits:
        for moment in range(start, start + length + 1, 60):
            expected[datetime.fromtimestamp(moment, zone).replace(minute=0).isoformat()].add(person)
    found = {each.start.isoformat(): each.people for each in gallery.summary(zone=zone).hours}
    assert found == {hour: len(people) for hour, people in expected.items()}


@sqlite_only
def test_every_interface_says_the_same(site, location):
    [summary], [route] = reid_json("summary", "--report", "s.html"), reid_json("route", "Ana")
    with Service(location, "--preset", "classic") as service:
        get = service.reader.get
        assert get("/api/summary").json() == summary
        stops = get("/api/routes/Ana").json()
        plots, table = get("/api/summary/plots").text, get("/api/visits.csv").content
        for path, status in (
            ("summary?zone=../x", 422),
            ("routes/Ane", 404),
            ("visits.csv?camera=x", 404),
        ):
            assert get(f"/api/{path}").status_code == status
    assert [each["sightings"] for each in stops] == [each["sightings"] for each in route]
    assert (summary["flows"][0]["moves"], route[0]["seconds"]) == (2, 60)
    reid("visits", "--csv", "v.csv")
    assert Path("v.csv").read_bytes() == table
    assert plots.strip() in Path("s.html").read_text("utf-8")
    assert ("&lt;b&gt;yard" in plots, ODD in plots) == (True, False)


def colours_along(video, rows):
    """The colour of each row's box, at the middle of its left edge."""
    with av.open(video) as container:
        frames = [each.to_ndarray(format="rgb24") for each in container.decode(video=0)]
    places = [[round(float(each)) for each in row.split(",")[:6]] for row in rows]
    return np.array([frames[n - 1][y + h // 2, x] for n, _, x, y, _, h in places], float)


@sqlite_only
def test_watch_ends_with_its_own_visits_and_renders_people_as_finally_decided(site):
    door = feed("door", 5, crossing(20, 0))
    yard = feed("yard", 5, crossing(20, 0, row=5), crossing(21, 0, row=105, leftwards=True))
    options = ["--detector", door.detector, "--detector", yard.detector, "--preset", "classic"]
    options += ["--time", "2025-04-01T09:00", "--time", "2025-04-01T09:01", "--report", "r.html"]
    output = reid(
        "watch", door.source, yard.source, *options, "--render", "v.mkv", "--mot", "t.txt"
    )
    assert "2 people, 0 with a name, in 3 visit(s)" in output.stdout
    assert output.stdout.endswith("Moves: door to yard 1.\n")
    page = Path("r.html").read_text("utf-8")
    assert (page.count("<img"), "Ana" in page) == (3, False)
    assert re.findall(r"<b>(\d\. \w+)", page) == ["1. door", "2. yard", "1. yard"]
    at_door, at_yard = (Path(f"t-{n}.txt").read_text().split() for n in (1, 2))
    stranger, other = ([r for r in at_yard if (float(r.split(",")[3]) < 50) == up] for up in (1, 0))
    assert len({row.split(",")[1] for row in at_yard}) == 2
    seen = (
        colours_along("v-1.mkv", at_door),
        *(colours_along("v-2.mkv", r) for r in (stranger, other)),
    )
    palette = Palette()
    choices = np.array([palette["a"], palette["b"], (200, 200, 200)])
    nearest = [set(abs(own[:, None] - choices).sum(axis=2).argmin(axis=1)) for own in seen]
    assert at_door[0].startswith("1,")
    assert nearest in ([{0}, {0}, {1}], [{1}, {1}, {0}])
