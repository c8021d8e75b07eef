import csv
import json
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path

import av
import numpy as np
import pytest

from helpers import CLASSIC, REID, crop, reid, reid_json, save, stored_bytes, write_people
from reid_plugins import Gallery
from videos import crossing, feed, pictures, write_video

NOON = 1_700_000_000


def who(gallery, *feeds, **options):
    """The identity of each track, as finally decided, in order of camera and start."""
    events = gallery.watch(*feeds, **options)
    left = {(e.camera, e.track): e for e in events if e.event in ("left", "revised")}.values()
    return [each.identity for each in sorted(left, key=lambda each: (each.camera, each.start))]


def test_a_return_after_five_minutes_at_another_camera_is_the_same_identity(gallery):
    door = feed("door", 7, crossing(30, 0, 5), crossing(31, 1, 105), time=NOON)
    yard = feed("yard", 8, crossing(31, 0, 5), crossing(32, 1, 105), time=NOON + 300)
    first, second, again, third = who(gallery, yard, door)
    assert second == again
    assert len({first, second, third}) == 3
    assert [(s.camera, round(s.time - NOON)) for s in gallery.sightings(again)] == [
        ("door", 1),
        ("yard", 300),
    ]


def test_an_enrolled_person_is_named_and_their_templates_stay_as_enrolled(gallery, location):
    before = gallery.identify(crop(3, 5), time=NOON + 9e7).candidates
    with Gallery(location, CLASSIC | {"false_match_rate": 0.1}) as lenient:
        events = list(lenient.watch(feed("door", 6, crossing(3, 0))))
    assert [each.event for each in events] == ["appeared", "identified", "left"]
    assert (events[1].identity, events[1].anonymous) == ("person-3", False)
    assert events[1].seconds < 4
    assert len(gallery.sightings("person-3")) == 3
    assert gallery.identify(crop(3, 5), time=NOON + 9e7).candidates == before


def test_two_seen_together_are_never_one(gallery, location):
    with Gallery(location, CLASSIC | {"false_match_rate": 0.1}) as lenient:
        twins = sorted(who(lenient, feed("door", 7, crossing(3, 0, 5), crossing(3, 1, 105))))
    assert twins[0].startswith("anonymous")
    assert twins[1] == "person-3"


def test_tracks_keep_their_person_through_a_crossing(gallery):
    walks = crossing(30, 0), crossing(31, 0, 44, True)
    list(gallery.watch(feed("door", 5, *walks, mot="tracks.txt", render="out.mp4")))
    rows = np.loadtxt("tracks.txt", delimiter=",")
    for track, (_, _, left_at) in enumerate(walks, 1):
        own = rows[rows[:, 1] == track]
        np.testing.assert_allclose(own[:, 2], [left_at(n / 10) for n in range(50)], atol=3)
    with av.open("out.mp4") as video:
        assert [round(each.time, 1) for each in video.decode()] == [n / 10 for n in range(50)]


@pytest.mark.parametrize(("travel", "is_same"), [("10s", True), ("2m", False)])
def test_nobody_travels_faster_than_the_config_allows(gallery, travel, is_same, location):
    config = CLASSIC | {"watch": {"travel": [{"between": ["door", "yard"], "at_least": travel}]}}
    feeds = [
        feed(name, 6, crossing(30, 0), time=NOON + at) for name, at in (("door", 0), ("yard", 60))
    ]
    write_video(Path("yard.mp4"), (each // 8 * 8 for each in pictures(6, crossing(30, 0))))
    with Gallery(location, config) as strict:
        assert (len(set(who(strict, *feeds))) == 1) == is_same


def test_watching_a_file_again_adds_nothing(gallery):
    door = feed("door", 7, crossing(30, 0, 5), crossing(3, 1, 105))
    first = who(gallery, door)
    assert who(gallery, door) == first
    assert sum(each.observations for each in gallery.people()) == 22


def test_strangers_expire_unless_named(gallery, location, monkeypatch):
    kept, gone = who(gallery, feed("door", 7, crossing(30, 0, 5), crossing(31, 1, 105)))
    gallery.rename(kept, "Ana")
    gallery.export("backup.db")
    now = time.time()
    for hours, count in ((23, 12), (25, 11)):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        for file in (location, "backup.db"):
            assert len(reid_json("gallery", "list", "-g", file)[0]) == count
    assert gone.encode() not in stored_bytes(location)


def test_eight_who_pass_in_overlapping_turns_are_eight(gallery):
    walks = [crossing(30 + n, 2 * n, 5 + 100 * (n % 2)) for n in range(8)]
    assert len(set(who(gallery, feed("door", 20, *walks)))) == 8


def test_search_by_name_and_by_photo(gallery):
    door = feed("door", 7, crossing(30, 0, 5), crossing(3, 1, 105))
    options = "--preset", "classic", "--detector", door.detector, "--camera", "<b>gate"
    events = reid_json("watch", "door.mp4", *options)
    stranger = next(each["identity"] for each in events if each["anonymous"])
    photo = save(Path("photo.png"), crop(30, 4)[2:126, 8:48])
    found, *others = reid_json(
        "search", photo, "--preset", "classic", "--pictures", "out", "--report", "r.html"
    )
    assert [each["match"] for each in others] == [False] * 4
    assert (found["identity"], found["camera"], found["match"]) == (stranger, "<b>gate", True)
    assert Path(found["picture"]).exists()
    assert "&lt;b&gt;gate" in Path("r.html").read_text("utf-8")
    assert [each["camera"] for each in reid_json("search", "person-3")] == [None, None, "<b>gate"]


def test_ready_cut_tracks(gallery):
    for camera, person in ((0, 30), (0, 31), (1, 31)):
        for view in range(3):
            save(Path(f"camera{camera}/{person}/{view}.png"), crop(person, 3 * camera + view))
    first, second, again = who(gallery, "camera0", "camera1")
    assert first != second == again


def test_rgbd_sources_are_watched_too(recording):
    reid("enroll", "--name", "two", "simulator:people=2&fps=12&take=1")
    [*_, left] = reid_json("watch", recording)
    assert left["identity"] == "two"
    assert {"anthropometry", "clothing"} <= set(left["cues"])


def test_an_output_never_replaces_an_input(gallery):
    door = feed("door", 1)
    before = Path("door.mp4").read_bytes()
    reid("watch", door.source, "--preset", "classic", "--render", "door.mp4", status=2)
    assert Path("door.mp4").read_bytes() == before


def test_one_table_of_all_tracks_names_each_row_as_finally_decided():
    walks = crossing(30, 0, 5), crossing(3, 1, 105)
    door, yard = feed("door", 7, *walks, time=NOON), feed("yard", 6, walks[0], time=NOON + 60)
    with Gallery("g.db", CLASSIC) as gallery:
        gallery.enroll_folder(write_people(Path("people"), 10), time=NOON)
        gallery.rename("person-3", '=1+1,"Zoë"')
        first, second, again = who(gallery, door, yard, tracks="t.csv")
    with open("t.csv", newline="", encoding="utf-8") as file:
        assert file.readline() == "camera,frame,time,track,person,x,y,w,h\r\n"
        rows = list(csv.reader(file))
    assert (first, second) == (again, '=1+1,"Zoë"')
    expected = [
        (camera, number, name, float(left_at((number - 1) / 10)), row, 34, 90)
        for camera, (_, row, left_at), name, frames in (
            ("door", walks[0], first, range(1, 52)),
            ("door", walks[1], f"'{second}", range(11, 62)),
            ("yard", walks[0], first, range(1, 52)),
        )
        for number in frames
    ]
    assert sorted((r[0], int(r[1]), r[4], *map(float, r[5:])) for r in rows) == sorted(expected)
    for camera, number, moment, *_ in rows:
        seconds = datetime.fromisoformat(moment).timestamp() - NOON - 60 * (camera == "yard")
        assert seconds == pytest.approx((int(number) - 1) / 10, abs=0.002)


@pytest.mark.parametrize("target", ["door.mp4", "gallery.db", "."])
def test_the_table_of_tracks_replaces_no_input_and_no_gallery(people, target):
    feed("door", 1)
    reid("enroll", people, "--preset", "classic")
    before = [Path(each).read_bytes() for each in ("door.mp4", "gallery.db")]
    reid("watch", "door.mp4", "--preset", "classic", "--tracks", target, status=2)
    assert [Path(each).read_bytes() for each in ("door.mp4", "gallery.db")] == before


def test_ctrl_c_keeps_what_was_done():
    command = [*REID, "watch", "simulator:seconds=100000&fps=10", "--json", "--mot", "t.txt"]
    command += ["--tracks", "t.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["event"] == "appeared"
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
    assert (process.returncode, last["event"]) == (0, "left")
    assert [each["name"] for each in reid_json("gallery", "list")[0]] == [last["identity"]]
    assert Path("t.txt").read_text().startswith("1,1,")
    assert last["identity"] in Path("t.csv").read_text().splitlines()[1]


def test_a_stray_box_is_nobody_and_does_not_prolong_a_track(gallery):
    door = feed("door", 12, crossing(30, 0), mot="t.txt")
    with open("door.txt", "a") as boxes:
        boxes.write("20,-1,10,105,34,90,0.9\n21,-1,10,105,34,90,0.9\n")
    lines = Path("door.txt").read_text().splitlines()
    # The walker is lost after three seconds, but for one box later on.
    kept = [line for line in lines if int(line.split(",")[0]) in (*range(31), 45)]
    Path("door.txt").write_text("\n".join(kept))
    walker, stray = who(gallery, door, tracks="t.csv")
    with open("t.csv", newline="") as file:
        rows = [(int(row["frame"]), row["person"]) for row in csv.DictReader(file)]
    assert (stray, rows) == (None, [(frame, walker) for frame in range(1, 31)])
