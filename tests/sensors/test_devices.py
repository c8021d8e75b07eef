"""What real devices and Windows do, as their makers' sources describe it."""

import json
import mimetypes
import os
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from helpers import CLASSIC
from reid_plugins import Gallery, Host, InputError, Pipeline, Reader, ReadOptions
from reid_rgbd.azure import sdk
from reid_rgbd.azure.calibration import parse_calibration
from reid_rgbd.azure.skeleton_json import skeletons_in
from reid_simulator import recording as simulated
from videos import crossing, pictures, write_video


def frames(source):
    return list(Reader(Host()).frames(str(source), ReadOptions()))


@pytest.mark.parametrize("stray", [b"\0", b"\xff\xfe}{\0x", b"\n\0\0garbage"])
def test_a_femtos_calibration_has_stray_bytes_after_it(stray):
    clean, femto = (
        parse_calibration(simulated._calibration() + tail, (640, 576), (1280, 720)).rig
        for tail in (b"", stray)
    )
    assert (femto.depth, femto.colour) == (clean.depth, clean.colour)


def test_a_killed_recorder_leaves_microseconds_without_their_scale(recording, monkeypatch):
    # Writing frames 1,000 times as far apart gives just the blocks that such a file has.
    monkeypatch.setattr(simulated, "Fraction", lambda _, fps: Fraction(1000, fps))
    simulated.write_recording(frames(recording)[:6], 15, Path("killed.mkv"))
    Path("killed.json").unlink()
    scale = b"\x2a\xd7\xb1\x83\x0f\x42\x40"
    data = Path("killed.mkv").read_bytes()
    assert scale in data
    Path("killed.mkv").write_bytes(data.replace(scale, b"\xec\x85" + bytes(5), 1))
    with av.open("killed.mkv") as container:
        assert container.duration > 300e6
    found = frames("killed.mkv")
    np.testing.assert_allclose(np.diff([each.time for each in found]), 1 / 15, atol=1e-3)
    assert all(each.colour for each in found)


def with_wrapped_times(recording, name, start):
    whole = json.loads(recording.with_suffix(".json").read_text())
    for frame in whole["frames"]:
        frame["timestamp_usec"] = (frame["timestamp_usec"] - 200_000 + start) % 2**32
    Path(name).write_text(json.dumps(whole))


def test_skeleton_times_that_wrap_go_on_rising(recording):
    with_wrapped_times(recording, "a.json", 2**32 - 10**6)
    times = [time for time, _ in skeletons_in(Path("a.json"))]
    np.testing.assert_allclose(np.diff(times), 1 / 15, atol=1e-5)


def test_skeletons_join_a_recording_from_a_device_that_ran_for_hours(recording, monkeypatch):
    monkeypatch.setattr(simulated, "_START_MICROSECONDS", start := 3 * 2**32 - 10**6)
    simulated.write_recording(frames(recording), 15, Path("late.mkv"))
    with_wrapped_times(recording, "late.json", start)
    assert [len(each.bodies) for each in frames("late.mkv")] == [1] * 30


def test_on_windows_the_sdks_are_found_where_they_install_or_where_the_user_says(monkeypatch):
    def installed(folder, name):
        (path := Path(folder).absolute() / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        return str(path)

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setenv("PROGRAMFILES", str(Path("programs").absolute()))
    monkeypatch.delenv("K4A_DLL_DIR", raising=False)
    assert sdk.find_library("k4abt") is None
    place = "programs/Azure Kinect {}/sdk/windows-desktop/amd64/release/bin"
    sensor = installed(place.format("SDK v1.4.2"), "k4a.dll")
    body = installed(place.format("Body Tracking SDK"), "k4abt.dll")
    assert (sdk.find_library("k4a"), sdk.find_library("k4abt")) == (sensor, body)
    wrapper = installed("orbbec", "k4a.dll")
    monkeypatch.setenv("K4A_DLL_DIR", os.path.dirname(wrapper))
    assert sdk.find_library("k4a") == wrapper
    assert "K4A_DLL_DIR" in sdk.no_device_advice()
    assert "udev" not in sdk.no_device_advice()


def test_on_linux_orbbecs_wrapper_is_found_through_the_loaders_path(monkeypatch):
    Path("lib").mkdir()
    shutil.copy(__file__, "lib/libk4a.so.1.4")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"/nowhere:{Path('lib').absolute()}")
    assert sdk.find_library("k4a") == str(Path("lib/libk4a.so.1.4").absolute())


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="it lists open files as Linux does")
@pytest.mark.parametrize("name", ["walk.mkv", "alone.mkv", "walk.mp4"])
def test_a_refused_upload_is_closed_before_it_is_deleted(recording, name):
    """Windows cannot delete an open file, and the error's traceback outlives the request."""
    for file in recording.parent.iterdir():
        shutil.copy(file, file.name)
    shutil.copy(recording, "alone.mkv")
    write_video(Path("walk.mp4"), pictures(3, crossing(3, -1)))
    with pytest.raises(InputError, match="over the limit") as kept:
        Pipeline().observe(name, ReadOptions(most_frames=20))
    opened = {str(each.resolve()) for each in Path("/proc/self/fd").iterdir()}
    assert kept.value.__traceback__
    assert not [each for each in opened if each.endswith((name, "walk.json"))]


def test_scripts_keep_their_media_type_whatever_the_registry_says():
    from fastapi.testclient import TestClient

    from reid_plugins.server.app import create_app

    mimetypes.add_type("text/plain", ".js")
    with Gallery("g.db", CLASSIC) as gallery, TestClient(create_app(gallery)) as client:
        answer = client.get("http://localhost/static/main.js")
    assert answer.headers["content-type"].startswith("text/javascript")
