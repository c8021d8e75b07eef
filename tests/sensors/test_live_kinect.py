"""The adapter on real pyk4a captures, from playback; only the USB device is a stand-in."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest

from reid_plugins import Host, InputError, Reader, ReadOptions
from reid_rgbd.azure import body_tracker, live

pyk4a = pytest.importorskip("pyk4a")


def frames(source, count):
    return list(itertools.islice(Reader(Host()).frames(str(source), ReadOptions()), count))


@pytest.fixture
def devices(recording, monkeypatch):
    class Device:
        serials, fails_after, file, opened = ("111", "222"), -1, recording, []

        def __init__(self, config, index):
            self.serial, self.is_running = self.serials[index], False

        def open(self):
            self.playback = pyk4a.PyK4APlayback(self.file)
            self.playback.open()
            self.calibration_raw = self.playback.calibration_raw
            self.opened.append(self)

        def start(self):
            self.is_running = True

        def get_capture(self, timeout):
            Device.fails_after -= 1
            if Device.fails_after == -1:
                raise pyk4a.K4ATimeoutException
            return self.playback.get_next_capture()

        def get_imu_sample(self, timeout):
            raise pyk4a.K4ATimeoutException

        def close(self):
            self.opened.remove(self)
            self.playback.close()

        stop = close

    monkeypatch.setattr(pyk4a, "PyK4A", Device)
    monkeypatch.setattr(pyk4a, "connected_device_count", lambda: len(Device.serials))
    monkeypatch.setattr(live, "missing_for_skeletons", lambda: "no SDK")
    return Device


def test_the_sdk_opens_the_simulators_recording_and_the_frames_agree(devices, recording):
    for seen, stored in zip(frames("kinect:222", 3), frames(recording, 3), strict=True):
        np.testing.assert_array_equal(seen.depth, stored.depth)
        np.testing.assert_array_equal(seen.colour(), stored.colour())
        assert seen.rig.depth == stored.rig.depth
    assert not devices.opened


def test_a_real_capture(devices, data):
    devices.file = data("azure_kinect") / "recording.mkv"
    [frame] = frames("kinect:", 1)
    assert np.median(frame.depth[frame.depth > 0]) == pytest.approx(1.491, abs=1e-3)


def test_a_time_out_reconnects_and_the_clock_goes_on(devices, caplog):
    devices.fails_after = 2
    times = [frame.time for frame in frames("kinect:", 5)]
    assert "reconnecting" in caplog.text
    assert (np.diff(times) > 0).all()


def test_a_wrong_serial_lists_the_right_ones(devices):
    with pytest.raises(InputError, match="found 111, 222"):
        frames("kinect:333", 1)


def test_skeletons_come_from_the_trackers_process_until_it_dies(devices, monkeypatch, caplog):
    Path("tracker.py").write_text(
        "import json, sys\n"
        "given = sys.stdin.buffer\n"
        "given.readline(), given.readline(), given.read(640 * 576 * 4)\n"
        "print(json.dumps({'5': [[10, 20, 2000, 2]] * 32}), flush=True)\n"
    )
    # The simulator records no infrared.
    monkeypatch.setattr(pyk4a.PyK4ACapture, "ir", property(lambda capture: capture.depth))
    monkeypatch.setattr(live, "missing_for_skeletons", lambda: None)
    monkeypatch.setattr(body_tracker, "WORKER", [sys.executable, "tracker.py"])
    first, second = frames("kinect:", 2)
    np.testing.assert_allclose(first.bodies[0].positions[0], (0.01, 0.02, 2))
    assert second.bodies is None
    assert "body tracker stopped" in caplog.text
