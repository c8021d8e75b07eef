"""Search by description."""

from pathlib import Path

import numpy as np
import PIL.ImageColor
import pytest

from helpers import CLASSIC, NINE, crop, dressed, query, reid, reid_json, save, sqlite_only
from reid_anthropometry import measure
from reid_plugins import COLOURS, ConfigError, Gallery, Observation
from reid_plugins.perception.colour_names import clothing_colours
from servers import Service
from videos import crossing, feed

# Each CSS colour whose basic name nobody would dispute.
SHADES = {
    "black": "black",
    "white": "white snow whitesmoke",
    "grey": "grey dimgrey",
    "red": "red crimson firebrick darkred",
    "orange": "orange darkorange",
    "yellow": "yellow gold",
    "green": "green lime darkgreen lightgreen seagreen",
    "blue": "blue navy royalblue skyblue steelblue midnightblue",
    "purple": "purple darkviolet darkorchid",
    "pink": "pink hotpink lightpink",
    "brown": "saddlebrown sienna",
}


@pytest.mark.parametrize("name", COLOURS)
def test_css_colours_get_their_names(name):
    for shade in SHADES[name].split():
        found = clothing_colours(Observation(crops=[dressed(shade, "black")]))
        assert [COLOURS[np.argmax(found[part])] for part in found] == [name, "black"], shade


def test_joints_and_the_mask_say_where_the_clothes_are():
    picture, mask = (
        np.full((200, 100, 3), PIL.ImageColor.getrgb("green"), np.uint8),
        np.zeros((200, 100)),
    )
    picture[100:150, 70:76], picture[150:, 70:76], mask[100:, 70:76] = (255, 0, 0), (0, 0, 200), 1
    joints = {"shoulder_left": (73, 100), "hip_left": (73, 150), "knee_right": (73, 190)}
    found = clothing_colours(Observation(crops=[picture], masks=[mask], landmarks=[joints]))
    assert [COLOURS[np.argmax(own)] for own in found.values()] == ["red", "blue"]
    waist_up = Observation(crops=[picture[:150]], masks=[mask[:150]], landmarks=[joints])
    assert list(clothing_colours(waist_up)) == ["upper"]


@pytest.fixture
def site(location):
    with Gallery(location, preset="classic") as gallery:
        for hour, looks in enumerate(("red blue", "red black", "white blue", "green black")):
            camera = ("door", "yard")[hour % 2]
            gallery.enroll(looks, dressed(*looks.split()), camera=camera, time=NINE + 3600 * hour)
        yield gallery


def test_it_ranks_and_filters_only_by_place_and_time(site):
    def names(**filters):
        return [
            each.identity
            for each in site.search_by_description(upper="Red", lower="blue", **filters)
        ]

    assert (names()[0], names()[-1], len(names())) == ("red blue", "green black", 4)
    assert names(camera="yard") == ["red black", "green black"]
    assert names(since=NINE + 7000, until=NINE + 8000) == ["white blue"]
    assert site.search_by_description(height="170-180") == []
    for wrong in ({}, {"upper": "teal"}, {"height": "185-170"}, {"height": "tall"}):
        with pytest.raises(ConfigError):
            site.search_by_description(**wrong)
    found = site.search(dressed("red", "blue"), seen_by="yard", since=NINE + 7000).found
    assert [each.identity for each, _ in found] == ["green black"]


def test_older_sightings_are_described_once_and_erasure_takes_the_description(site, location):
    before = site.search_by_description(upper="gray")
    query("delete from attributes", location)
    assert site.search_by_description(upper="gray") == before
    site.export("copy.db")
    assert query("select * from attributes", "copy.db") == query(
        "select * from attributes", location
    )
    site.forget("red blue")
    assert len(query("select * from attributes", location)) == 3


def test_a_held_probe_is_not_found(gallery):
    gallery.enroll("twin", crop(1, 2), crop(1, 3))
    assert gallery.identify_or_ask(crop(1, 5))[1]
    assert len(gallery.search_by_description(upper="red", top=99)) == 22


def test_heights_rank_where_they_were_measured(simulated, location):
    walkers = {str(n): simulated(f"people={n}&seconds=2&fps=10") for n in range(3)}
    heights = {name: measure(each)["height"].value for name, each in walkers.items()}
    with Gallery(location, {"cues": {"anthropometry": {}, **CLASSIC["cues"]}}) as gallery:
        for name, each in walkers.items():
            gallery.enroll(name, each)
        gallery.enroll("photo", dressed("red", "blue"))
        for name, height in heights.items():
            for asked in (
                (height - 0.001, height + 0.001),
                f"{height * 100 - 0.1}-{height * 100 + 0.1} cm",
            ):
                found = gallery.search_by_description(height=asked)
                nearest = sorted(heights, key=lambda each: abs(heights[each] - height))
                assert [each.identity for each in found] == nearest
                assert (found[0].identity, found[0].height) == (
                    name,
                    pytest.approx(height, abs=1e-3),
                )
        assert len(gallery.search_by_description(upper="red", height=1.7)) == 4


@sqlite_only
def test_every_interface_finds_the_same_and_tracks_too(site, location):
    list(site.watch(feed("gate", 5, crossing(1, 0))))
    asked = "search", "--upper", "red", "--lower", "blue", "--preset", "classic"
    rows = reid_json(*asked, "--pictures", "found", "--report", "r.html")
    with Service(location, "--preset", "classic") as service:
        found = service.reader.get("/api/search?upper=red&lower=blue").json()
        assert service.reader.get("/api/search?upper=teal").status_code == 422
    assert [(r["id"], r["fit"]) for r in rows] == [(each["id"], each["fit"]) for each in found]
    assert (rows[0]["upper"], rows[0]["lower"], Path(rows[0]["picture"]).exists()) == (
        "red",
        "blue",
        True,
    )
    assert "red over blue" in Path("r.html").read_text()
    assert [row["camera"] for row in reid_json(*asked, "--since", "2h")] == ["gate"]
    assert reid_json("search", "red blue", "--since", "2h") == []
    reid("search", status=2)
    reid(*asked, save(Path("a.png"), crop(1)), status=2)
