"""A camera on loopback, through a real RTSP server, MediaMTX."""

import contextlib
import itertools
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import av
import pytest

from videos import crossing, pictures

CONFIG = """\
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - {{user: admin, pass: s3cret, permissions: [{{action: publish}}, {{action: read}}]}}
paths: {{door: {{}}}}
"""


@contextlib.contextmanager
def rtsp_server():
    program = shutil.which("mediamtx") or pytest.skip("mediamtx is not installed")
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    Path("server.yml").write_text(CONFIG.format(port=port))
    with subprocess.Popen([program, "server.yml"]) as server:
        for _ in range(100):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield f"rtsp://admin:s3cret@127.0.0.1:{port}/door"
        server.terminate()


@contextlib.contextmanager
def camera(address):
    started, done = threading.Event(), threading.Event()

    def send():
        with av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream("h264", 10, options={"tune": "zerolatency", "g": "5"})
            stream.codec_context.width, stream.codec_context.height = 320, 200
            for picture in itertools.cycle(pictures(7, crossing(1, 2))):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
                started.set()
                if done.wait(0.1):
                    return

    thread = threading.Thread(target=send)
    thread.start()
    assert started.wait(20)
    try:
        yield
    finally:
        done.set()
        thread.join()
