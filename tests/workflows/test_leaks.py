"""Nothing is sent out, and nothing of a person is left behind by a process that was killed."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from fastapi.testclient import TestClient

from helpers import CLASSIC, REID, crop, query, reid, save, sqlite_only
from pages import ROOT
from reid_plugins import Gallery, encode_png, replacing
from reid_plugins.server.app import create_app
from servers import Service, free_port
from videos import crossing, pictures, write_video

SERVE = """
from servers import Service
with Service("g.db") as service, open("people/person-0/0.png", "rb") as file:
    service.admin.post("/api/enroll", data={"name": "a"}, files={"files": file}).raise_for_status()
"""
WAYS_IN = {
    "command": ([*REID, "enroll", "people"], "onnxruntime"),
    "python": (["import reid_plugins as r; r.Gallery('g.db').enroll_folder('people')"], "numpy"),
    "plugin": (["import reid_face, onnxruntime"], "onnxruntime"),
    "server": ([SERVE], "fastapi"),
    "workers": ([*REID, "enroll", "people", "--workers", "1"], "ray"),
    "training": (["import reid_clothing.training.teacher"], "torch"),
    "recipes": (["import recipes.person_check"], "torch"),
    "meshes": (["import reid_plugins, open3d"], "open3d"),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_no_process_leaves_a_file_in_a_fresh_home(way, people, tmp_path):
    command, library = WAYS_IN[way]
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    (home := tmp_path / "home").mkdir()
    # Should a library report after all, it gets no further than a closed port on loopback.
    environment = dict.fromkeys(("https_proxy", "http_proxy"), f"http://127.0.0.1:{free_port()}")
    environment |= {"HOME": str(home), "TMPDIR": str(home), "no_proxy": "127.0.0.1"}
    environment |= {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'benchmarks'}"}
    environment |= {k: v for k, v in os.environ.items() if k in ("PATH", "PYTHONPYCACHEPREFIX")}
    command = command if len(command) > 1 else [sys.executable, "-c", *command]
    subprocess.run(command, env=environment, check=True)
    assert [each for each in home.rglob("*") if each.is_file()] == []


@sqlite_only
def test_the_service_gives_no_addresses_to_a_programs_tracer(gallery, monkeypatch):
    trace, provider = pytest.importorskip("opentelemetry.trace"), MagicMock()
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    headers = {"Authorization": f"Bearer {gallery.tokens.add('desk', 'read')}"}
    assert TestClient(create_app(gallery)).get("/api/people/person-1", headers=headers).is_success
    assert provider.mock_calls == []


def files_in(folder):
    return [each for each in Path(folder).rglob("*") if each.is_file() and each.name != "lock"]


def test_the_uploads_of_a_killed_service_go(gallery, location):
    """Its temporary folder is not that of the process that forgets."""
    Path("theirs").mkdir()
    clip = write_video(Path("walk.mp4"), pictures(40, crossing(3, 1))).read_bytes()
    environment = os.environ | {"TMPDIR": os.path.abspath("theirs")}
    with Service(location, "--preset", "classic", env=environment) as service:
        with ThreadPoolExecutor() as pool:
            sent = pool.submit(
                service.admin.post, "/api/identify", files={"files": ("a.mp4", clip)}
            )
            while not files_in("theirs"):
                assert not sent.done()
                time.sleep(0.002)
            gallery.forget("person-2")
            assert [each.name for each in files_in("theirs")] == ["a.mp4"], "it is still in use"
            service.process.kill()
        service.process.wait()
    gallery.forget("person-3")
    assert os.listdir("theirs") == []
    assert query("select key from settings", location) == []


def killed(script):
    die = "import os\ndef die(*_): os.kill(os.getpid(), 9)\nfrom reid_plugins import *\n"
    assert subprocess.run([sys.executable, "-c", die + script]).returncode == -signal.SIGKILL


def test_a_killed_export_goes_from_wherever_it_was(gallery, location):
    killed(f"""
from reid_plugins.storage import transfer
transfer._copy_audit = die
Gallery({location!r}, {CLASSIC}).export("far/away/backup.db")""")
    assert "backup.db" in [each.name for each in files_in("far")]
    reid("gallery", "forget", "person-3", "--yes")
    assert os.listdir("far/away") == []


@sqlite_only
def test_the_video_of_a_killed_watch_goes_and_replaces_nothing(gallery):
    write_video(Path("door.mp4"), pictures(7, crossing(3, 1.5)))
    Path("out").mkdir()
    Path("out/t.txt").write_text("earlier")
    killed(f"""
for event in Gallery("gallery.db", {CLASSIC}).watch(
    Feed("door.mp4", mot="out/t.txt", render="out/v.mkv")
): die()""")
    assert len(files_in("out")) > 1
    gallery.forget("person-3")
    assert (os.listdir("out"), Path("out/t.txt").read_text()) == (["t.txt"], "earlier")


def test_the_next_writer_in_a_folder_removes_only_what_is_abandoned(people):
    killed("with replacing('out/a.png') as partial:\n  partial.write_text('x'); die()")
    save(Path("out/.partial-notes/mine.png"), crop(1))
    with replacing("out/b.png") as partial:
        partial.write_bytes(encode_png(crop(2)))
        subprocess.run(
            [*REID, "draw", "people/person-0/0.png", "--out", "out", "--preset", "sdalf"]
        )
    assert sorted(os.listdir("out")) == [".partial-notes", "b.png", "clothing.png"]


def test_a_mistyped_address_makes_no_folder_named_after_its_password(people):
    refused = reid("enroll", people, "-g", "postgresql:/me:s3cret@127.0.0.1/reid", status=2)
    assert (os.listdir(), "s3cret" in refused.stderr) == (["people"], False)


def test_a_closed_gallery_leaves_no_note_of_where_it_wrote(gallery, location):
    gallery.export("Quux/backup.db")
    with Gallery("Quux/backup.db", CLASSIC):
        assert os.listdir("Quux") == ["backup.db"]
    assert [query("select key from settings", at) for at in (location, "Quux/backup.db")] == [
        [],
        [],
    ]
