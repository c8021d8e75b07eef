"""When and where something was seen is stored as it was said, and changes nothing else."""

import os
import shutil
import time
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from helpers import CLASSIC, NINE, crop, query, reid, reid_json, sqlite_only, write_people
from reid_plugins import ConfigError, Feed, Gallery, Pipeline, creation_time, without_secrets
from reid_plugins.io.hints import read_options
from reid_plugins.workflows.watch.camera_names import with_cameras
from videos import crossing, feed


@pytest.fixture
def zone():
    with pytest.MonkeyPatch.context() as patch:

        def move_to(name):
            patch.setenv("TZ", name)
            time.tzset()

        move_to("CET-1CEST,M3.5.0,M10.5.0/3")
        yield move_to
    time.tzset()


@pytest.mark.parametrize(
    "moment",
    [
        "2025-03-01T10:00",
        " 2025-03-01 09:00:00Z ",
        "20250301T100000",
        "1740819600",
        np.int64(NINE),
        datetime(2025, 3, 1, 10),
        datetime(2025, 3, 1, 9, tzinfo=UTC),
    ],
)
def test_a_time_is_read_alike_everywhere(zone, moment):
    assert read_options({"time": moment}).time == Feed("a.mp4", time=moment).start == NINE


def test_a_date_is_its_midnight(zone):
    assert {Feed("a", time=each).start for each in (date(2025, 3, 1), "20250301")} == {NINE - 36000}


@pytest.mark.parametrize(
    "text", ["2025", "202503", "0930", "2025.5", "1740819600000", "nan", "01/02/2025", "1969-01-01"]
)
def test_what_is_no_time_is_refused(people, text):
    assert f"'{text}'" in reid("enroll", people, "--time", text, status=2).stderr
    with pytest.raises(ConfigError, match="2025-03-01T09:30"):
        read_options({"time": text})


def test_a_local_time_that_comes_twice_needs_its_offset(zone):
    with pytest.raises(ConfigError, match=r"02:30:00\+02:00 or 2025-10-26T02:30:00\+01:00"):
        read_options({"time": "2025-10-26T02:30"})


def test_a_recordings_own_time_is_the_same_in_every_zone(zone):
    video = SimpleNamespace(metadata={"creation_time": "2025-03-01 09:00:00"})
    for name in ("UTC0", "JST-9", "EST5"):
        zone(name)
        assert creation_time(video) == NINE


def test_watch_gives_the_same_whenever_the_recording_began(people, zone):
    walks = [crossing(n % 4 + 8, 3 * n, 5 + 100 * (n % 2)) for n in range(6)]
    door, answers = feed("door", 21, *walks), []
    for number, began in enumerate((NINE, NINE + 5 * 3600, 7200, NINE + 0.37, 3e9 + 0.1)):
        zone(f"XXX-{number}")
        with Gallery(f"{number}.db", CLASSIC) as gallery:
            gallery.enroll_folder(people, time=began)
            events = gallery.watch(replace(door, time=began))
            answers.append([replace(each, time=round(each.time - began, 3)) for each in events])
    assert len(answers[0]) > 12
    assert all(each == answers[0] for each in answers)


@pytest.mark.parametrize("offset", [7.07, 5 * 3600, NINE + 0.3])
def test_the_offset_of_a_sensors_clock_changes_no_template(recording, offset):
    reid("record", recording, "plain")
    shutil.copytree("plain", "shifted")
    for file in [*Path("shifted").glob("*/*")]:
        file.rename(file.with_stem(f"{float(file.stem) + offset:.6f}"))
    head, *rows = (row.partition(",") for row in Path("plain/skeleton.csv").read_text().split())
    shifted = [head, *((f"{float(moment) + offset:.6f}", *rest) for moment, *rest in rows)]
    Path("shifted/skeleton.csv").write_text("\n".join(map("".join, shifted)))
    pipeline = Pipeline()
    for part in ("", "skeleton.csv"):
        digests = {pipeline.describe(Path(each, part)).digest() for each in ("plain", "shifted")}
        assert len(digests) == 1


def test_a_picture_enrolled_again_is_stored_at_each_time_and_camera_said(gallery, location):
    def added(**hints):
        return gallery.enroll("Ana", crop(30), **hints).added

    assert [added(time="2025-03-01T09:00Z", camera="door"), added(time=NINE), added()] == [1, 0, 0]
    assert [added(time=NINE + 60, camera="door"), added(time=NINE, camera="yard")] == [1, 1]
    assert [added(camera="yard"), added(time=NINE + 60, camera="door")] == [0, 0]
    gallery.export("copy.db")
    gallery.enroll("again", crop(30), camera="door")
    gallery.merge("again", "Ana")
    for place in (location, "copy.db"):
        with Gallery(place, CLASSIC) as opened:
            seen = opened.sightings("Ana")
            places = [(each.camera, each.time - NINE) for each in seen]
            assert places == [("door", 0), ("yard", 0), ("door", 60)]
            assert all(each.quality and opened.picture(each) is not None for each in seen)


@sqlite_only
def test_a_picture_at_two_times_is_no_pair_to_calibrate_on(gallery):
    more = write_people(Path("more"), 14)
    gallery.enroll_folder(more)
    before = gallery.calibrate()
    gallery.set_calibration(None)
    gallery.enroll_folder(more, camera="yard")
    assert gallery.calibrate() == before


def test_a_recording_watched_again_is_stored_at_the_time_said(gallery):
    door = feed("door", 6, crossing(30, 0))
    for moment in (NINE, NINE, None, NINE + 3600):
        *_, left = gallery.watch(replace(door, time=moment))
    assert [round(each.time - NINE) for each in gallery.sightings(left.identity)] == [0, 3600]


def test_files_of_one_name_are_distinct_cameras_in_one_run_or_several(gallery, location):
    for person, folder in enumerate("abc", 30):
        os.mkdir(folder)
        feed(f"{folder}/cam", 6, crossing(person, 0))

    def cameras(*folders, options=()):
        given = [part for each in folders for part in ("--detector", f"mot:{each}/cam.txt")]
        given += [f"{each}/cam.mp4" for each in folders]
        events = reid_json("watch", *given, *options, "--preset", "classic")
        return sorted({each["camera"] for each in events})

    assert cameras("a", "b") == ["cam", "cam-2"]
    assert [cameras(each) for each in ("c", "b", "./a")] == [["cam-3"], ["cam-2"], ["cam"]]
    assert query("select count(distinct camera) from observations", location) == [(3,)]
    assert cameras("a", "b", options=("--camera", "door")) == ["door"]


@sqlite_only
def test_streams_of_one_recorder_are_distinct_cameras(gallery):
    def names(*tails):
        feeds = [Feed(f"rtsp://{each}") for each in tails]
        return [each.name.removeprefix("rtsp://") for each in with_cameras(feeds, gallery._visits)]

    channels = [f"127.0.0.1/live?channel={n}&subtype=0" for n in (1, 2)]
    assert names(*(f"me:s3cret@{each}&auth=s3cret" for each in channels)) == channels
    assert [names(f"127.0.0.1/s?src={each}") for each in ("door", "yard", "door&token=new")] == [
        ["127.0.0.1/s"],
        ["127.0.0.1/s-2"],
        ["127.0.0.1/s"],
    ]
    assert len(set(names("a:x@127.0.0.1/own", "b:y@127.0.0.1/own"))) == 2
    in_path = without_secrets("rtsp://127.0.0.1/user=admin_password=1234_channel=2_stream=0.sdp")
    assert in_path == "rtsp://127.0.0.1/user=admin_password=…?channel=2&stream=0"
