import functools
import hashlib
import http.server
import threading
from pathlib import Path

import pytest

from helpers import reid, reid_json
from reid_plugins import Host, ModelSpec, hookimpl


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("REID_CACHE", "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("served").mkdir()
    Path("served/toy.onnx").write_bytes(b"weights")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        class Plugin:
            @hookimpl
            def register_models(self):
                url = f"http://127.0.0.1:{server.server_port}/toy.onnx"
                return [ModelSpec("toy", url, hashlib.sha256(b"weights").hexdigest())]

        yield Host([Plugin()], installed=False)
        server.shutdown()


def test_pull_caches_the_pinned_file(host):
    assert reid_json("models", "list", host=host)[0][0]["path"] is None
    reid("models", "pull", "toy", host=host)
    Path("served/toy.onnx").unlink()
    reid("models", "pull", host=host)
    assert host.models["toy"].path().read_bytes() == b"weights"


def test_another_file_or_none_leaves_nothing(host):
    Path("served/toy.onnx").write_bytes(b"tampered")
    assert "not the pinned file" in reid("models", "pull", host=host, status=1).stderr
    Path("served/toy.onnx").unlink()
    assert "cannot get" in reid("models", "pull", host=host, status=1).stderr
    assert not list(Path("cache").iterdir())


def test_the_users_own_folder_comes_first(host, monkeypatch):
    monkeypatch.setenv("REID_MODELS", "served")
    assert host.models["toy"].path() == Path("served/toy.onnx")
