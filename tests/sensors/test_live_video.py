"""RTSP against a real server, MediaMTX, on loopback."""

import itertools
import subprocess
import threading
from pathlib import Path

import cv2
import numpy as np

from helpers import REID, reid
from reid_plugins import Gallery, Host, Reader, ReadOptions
from reid_plugins.host.parallel import in_background
from streams import camera


def test_a_stream_is_watched_and_its_password_kept_nowhere(address, caplog):
    with camera(address), Gallery("g.db", preset="classic") as gallery:
        stop = threading.Event()
        threading.Timer(9, stop.set).start()
        events = list(gallery.watch(address, stop=stop))
    assert any(each.identity for each in events)
    assert events[0].camera == address.replace("admin:s3cret@", "")
    assert "s3cret" not in caplog.text + Path("g.db").read_text("latin-1")


def test_a_stream_is_left_once_nobody_reads_the_output(address):
    command = [*REID, "watch", address, "--preset", "classic", "--tracks", "t.csv"]
    with camera(address), subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        try:
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert Path("t.csv").read_text().startswith("camera,frame")


def test_a_stream_that_breaks_is_joined_again(address, caplog):
    with camera(address):
        frames = Reader(Host()).frames(address, ReadOptions())
        times = [next(frames).time]
    with camera(address):
        times += [frame.time for frame in itertools.islice(frames, 30)]
    assert "reconnecting" in caplog.text
    assert "s3cret" not in caplog.text
    assert (np.diff(times) > 0).all()


def test_a_wrong_password_is_an_error_that_does_not_show_it(address):
    output = reid("watch", address.replace("s3cret", "wr0ng"), status=1).output
    assert "cannot connect" in output
    assert "wr0ng" not in output


def test_a_slow_reader_gets_the_newest_frames():
    sent = threading.Event()

    def source():
        yield from range(100)
        sent.set()

    frames = in_background([source()], 1, drop=True)
    first = next(frames)
    assert sent.wait(5)
    assert [first, *frames] in ([first, 99], [99])


def test_a_webcam_gives_rgb(monkeypatch):
    class Capture:
        def __init__(self, number):
            self.number = number

        def read(self):
            return self.number == 1, np.full((4, 4, 3), (1, 2, 3), np.uint8)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    assert next(Reader(Host()).frames("webcam:1", ReadOptions())).colour()[0, 0].tolist() == [
        3,
        2,
        1,
    ]
    assert "webcam:2: it sends no picture" in reid("watch", "webcam:2", status=1).stderr
