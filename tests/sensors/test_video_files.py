"""Video as recorders and cameras really give it, with the true boxes known."""

import base64
import contextlib
import http.server
import io
import itertools
import json
import os
import socket
import struct
import threading
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pytest

from helpers import crop, reid, reid_json, save
from reid_plugins import Gallery, Host, InputError, Pipeline, Reader, ReadOptions
from servers import Service
from videos import FPS, HEIGHT, WIDTH, crossing, pictures, write_boxes

WALK = crossing(1, 0.5)
FRAMES = list(pictures(4, WALK))


def frames(source, **options):
    return list(Reader(Host()).frames(str(source), ReadOptions(**options)))


def encoded(container, codec="h264", shown=FRAMES, size=(WIDTH, HEIGHT), aspect=1):
    options = {} if codec == "mjpeg" else {"preset": "ultrafast", "tune": "zerolatency"}
    options |= {"x265-params": "log-level=none"} if codec == "hevc" else {}
    with av.open(data := io.BytesIO(), "w", container) as file:
        stream = file.add_stream(codec, FPS, options=options)
        context = stream.codec_context
        (context.width, context.height), context.sample_aspect_ratio = size, Fraction(aspect)
        context.pix_fmt, context.bit_rate = "yuvj420p" if codec == "mjpeg" else "yuv420p", 2_000_000
        for picture in shown:
            small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(small, "rgb24")))
        file.mux(stream.encode())
    return data.getvalue()


def dhav():
    """Dahua's container: each frame between a head with its clock and a tail with its length."""
    with av.open(io.BytesIO(encoded("h264"))) as raw:
        packets = [bytes(each) for each in raw.demux() if each.size]
    about = bytes([0x80, 0, WIDTH // 8, HEIGHT // 8, 0x81, 0, 2, FPS])
    for n, packet in enumerate(packets):
        size, date = 24 + len(about) + len(packet) + 8, 25 << 26 | 3 << 22 | 1 << 17 | n // FPS
        clock = struct.pack("<3IH2B", n, size, date, 1000 * n // FPS, len(about), 0)
        kind = bytes([0xFC if n else 0xFD, 0, 0, 0])
        yield b"DHAV" + kind + clock + about + packet + b"dhav" + struct.pack("<I", size)


def written(name, data):
    Path(name).write_bytes(data)
    return name


def assert_shows_the_walk(found, rate):
    np.testing.assert_allclose([f.time for f in found], np.arange(len(FRAMES)) / rate, atol=1e-3)
    assert abs(found[30].colour().astype(int) - FRAMES[30]).mean() < 8


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.264", "h264", "h264"),
        ("a.dav", "h264", "h264"),
        ("a.h265", "hevc", "hevc"),
        ("a.mjpeg", "mjpeg", "mjpeg"),
        ("a", "mpjpeg", "mjpeg"),
    ],
)
def test_a_stream_with_no_clock_runs_at_fps(name, container, codec, caplog):
    written(name, encoded(container, codec))
    assert_shows_the_walk(frames(name, fps=8), 8)
    assert not caplog.text
    assert_shows_the_walk(frames(name), 25)
    assert "--fps" in caplog.text


@pytest.mark.parametrize("container", ["mpegts", "nut", "flv", "dhav", "mp4"])
def test_a_container_is_known_by_its_content_and_keeps_its_clock(container):
    data = b"".join(dhav()) if container == "dhav" else encoded(container)
    assert_shows_the_walk(frames(written("export.001", data), fps=8), FPS)


def test_a_pipe_is_read_once():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[encoded("mpegts")]).start()
    assert_shows_the_walk(frames("pipe"), FPS)


def test_in_a_persons_folder_a_video_is_told_from_what_is_none(caplog):
    save(Path("people/Ana/a.png"), crop(1))
    written("people/Ana/walk.m2ts", encoded("mpegts"))
    written("people/Ana/notes.nfo", b"Met at the door.\n" * 500)
    written("photo", Path("people/Ana/a.png").read_bytes())
    [done] = reid_json("enroll", "people", "--preset", "classic")
    assert (done["added"], "notes.nfo: passed over" in caplog.text) == (2, True)
    assert reid_json("identify", "photo", "--preset", "classic")[0]["identity"] == "Ana"


def test_pictures_over_8k_are_refused_in_a_raw_stream_too():
    PIL.Image.new("L", (9000, 5000)).save(picture := io.BytesIO(), "JPEG")
    with pytest.raises(InputError, match=r"8K|not a video"):
        frames(written("a.mjpeg", picture.getvalue() * 2))


def test_no_upload_makes_ffmpeg_open_a_file_or_an_address():
    secret = Path(written("secret.ts", encoded("mpegts"))).absolute()
    Gallery("g.db").close()
    with (
        socket.create_server(("127.0.0.1", 0)) as bait,
        Service("g.db", "--preset", "classic") as service,
    ):
        address = f"127.0.0.1:{bait.getsockname()[1]}"
        targets = (
            secret,
            "secret.ts",
            f"file:{secret}",
            f"http://{address}/a.ts",
            f"tcp://{address}",
        )
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"
        for name, text in (("a.m3u8", hls), ("a.ffconcat", "ffconcat version 1.0\nfile '{}'\n")):
            for target, called in itertools.product(targets, (name, "a.mp4")):
                answer = service.reader.post(
                    "/api/identify", files={"files": (called, text.format(target))}
                )
                assert "not a video" in answer.json()["detail"]
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
        raw = {"files": ("blob", encoded("mjpeg", "mjpeg"))}
        assert service.admin.post(
            "/api/enroll", files=raw, data={"name": "a", "fps": 10}
        ).is_success
    with Gallery("g.db", preset="classic") as gallery:
        assert gallery.picture("a").shape[0] < 0.7 * HEIGHT


@contextlib.contextmanager
def mjpeg_camera():
    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = (
                self.headers["Authorization"]
                == "Basic " + base64.b64encode(b"admin:s3cret").decode()
            )
            self.send_response(200 if is_known else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            is_file = self.path.endswith(".mkv")
            self.send_header(
                "Content-Type",
                "video/x-matroska" if is_file else "multipart/x-mixed-replace;boundary=b",
            )
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(encoded("matroska") if is_file and is_known else b"")
                for picture in itertools.cycle(FRAMES if is_known and not is_file else ()):
                    jpeg = cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
                    head = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(
                        jpeg
                    )
                    self.wfile.write(head + jpeg + b"\r\n")
                    time.sleep(1 / FPS)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://admin:s3cret@127.0.0.1:{server.server_port}/video"
        finally:
            server.shutdown()


def test_a_camera_that_serves_motion_jpeg(caplog, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with mjpeg_camera() as address, Gallery("g.db", preset="classic") as gallery:
        stop, events = threading.Event(), []
        for event in gallery.watch(address, stop=stop):
            events.append(event)
            if event.event == "identified":
                stop.set()
        stream = Reader(Host()).frames(address, ReadOptions(fps=4))
        times = [each.time for each in itertools.islice(stream, 3)]
        wrong = reid("watch", address.replace("s3cret", "wr0ng"), f"{address}.mkv", status=1).output
    assert events[0].camera == address.replace("admin:s3cret@", "")
    # It lasts as long as the walk did, and not the 1.4 s of its frames at 25 a second.
    assert max(each.seconds for each in events) > 2
    np.testing.assert_allclose(np.diff(times), 0.25)
    assert ("cannot connect" in wrong, "download it" in wrong, "wr0ng" in wrong) == (
        True,
        True,
        False,
    )
    assert "s3cret" not in caplog.text + wrong + Path("g.db").read_text("latin-1")


def tracked(video, *options):
    reid("watch", video, "--preset", "classic", "--mot", "t.txt", *options)
    return np.loadtxt("t.txt", delimiter=",")


@pytest.mark.parametrize("sizes", [((320, 200), (160, 100)), ((160, 100), (320, 200))])
def test_a_track_outlasts_a_change_of_resolution(sizes):
    halves = zip((FRAMES[:20], FRAMES[20:]), sizes, strict=True)
    rows = tracked(written("a.ts", b"".join(encoded("mpegts", shown=h, size=s) for h, s in halves)))
    assert (set(rows[:, 1]), rows[0, 0] < 15, rows[-1, 0]) == ({1}, True, 40)
    lefts = [WALK[2]((frame - 1) / FPS) * sizes[0][0] / WIDTH for frame in rows[:, 0]]
    assert np.median(abs(rows[20:, 2] - lefts[20:])) < 4


@pytest.mark.parametrize("is_flagged", [True, False])
def test_wide_pixels_are_made_square_by_the_video_or_by_its_calibration(is_flagged):
    video = written(
        "a.mp4", encoded("mp4", size=(WIDTH // 2, HEIGHT), aspect=2 if is_flagged else 1)
    )
    lens = {"width": 160, "height": 200, "fx": 150, "fy": 300, "cx": 80, "cy": 10}
    Path("c.json").write_text(json.dumps(lens | {"floor": [0, -1, 0, 2.4]}))
    stored = [(n + 1, WALK[2](n / FPS) / 2) for n in range(5, 40)]
    Path("b.txt").write_text("".join(f"{n},-1,{left},40,17,90\n" for n, left in stored))
    rows = tracked(video, "--detector", "mot:b.txt", "--calibration", "c.json", "--render", "r.mp4")
    np.testing.assert_allclose(rows[:, [0, 2, 4]], [(*each, 17) for each in stored], atol=1.5)
    rendered = frames("r.mp4")[30].colour()
    assert rendered.shape[:2] == (HEIGHT, WIDTH)
    assert rendered[85, WALK[2](3), 0] > 200
    pipeline = Pipeline({"cues": {"height": {}}, "annotators": []})
    seen = pipeline.observe(video, ReadOptions(detector="mot:b.txt", calibration="c.json"))
    assert seen.crops[0].shape[1] / len(seen.crops[0]) == pytest.approx(34 / 90, abs=0.05)
    assert pipeline.cues[0].describe([seen])[0].data[0] == pytest.approx(2.4 * 90 / 120, abs=0.03)


def test_mot_files_as_detectors_write_them(caplog):
    video = written("a.mp4", encoded("mp4"))
    plain = tracked(video, "--detector", write_boxes(Path("b.txt"), 4, crossing(1, 0)))
    rows = [line.split(",") for line in Path("b.txt").read_text().split()]

    def write(changed, separator=","):
        Path("c.txt").write_text("".join(separator.join(map(str, row)) + "\n" for row in changed))
        return video, "--detector", "mot:c.txt"

    for changed, separator, notice in (
        (rows, "  ", ""),
        ([(int(frame) - 1, *rest) for frame, *rest in rows], ",", "count from 0"),
        ([*rows, (9, -1, 5, 5, 0, 80, 1)], "\t", "no size left out, as in line 41"),
        ([*rows, (99, -1, 5, 5, 9, 80, 1)], ";", "frames 1 to 99"),
    ):
        caplog.clear()
        np.testing.assert_array_equal(tracked(*write(changed, separator)), plain)
        assert notice in caplog.text
    error = reid(
        "watch", "-g", "other.db", *write((int(n) + 500, *rest) for n, *rest in rows), status=1
    ).stderr
    assert "c.txt has boxes for frames 501 to 540, and the video has frames 1 to 40" in error
