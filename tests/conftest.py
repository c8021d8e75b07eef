import os
from pathlib import Path

import pytest
from hypothesis import settings

from helpers import CLASSIC, reid, write_people
from reid_plugins import Gallery, Pipeline
from servers import Postgres
from streams import rtsp_server

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
_FOLDERS = {name: os.environ.get(name, "") for name in ("REID_DATA", "REID_MODELS")}


def _finder(variable):
    def find(name):
        for folder in filter(None, _FOLDERS[variable].split(os.pathsep)):
            if Path(folder, name).exists():
                return Path(folder, name)
        return pytest.skip(f"{name} is in no folder of {variable}")

    _FOLDERS[variable] = os.pathsep.join(
        os.path.abspath(each) for each in _FOLDERS[variable].split(os.pathsep) if each
    )
    return lambda: find


data = pytest.fixture(scope="session", name="data")(_finder("REID_DATA"))
model = pytest.fixture(scope="session", name="model")(_finder("REID_MODELS"))


@pytest.fixture(scope="session", autouse=True)
def _no_models_of_this_machine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("REID_MODELS", "REID_GALLERY", "REID_CONFIG"):
            patch.delenv(name, raising=False)
        patch.setenv("REID_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def with_models(model, monkeypatch):
    monkeypatch.setenv("REID_MODELS", str(model("yolox_nano.onnx").parent))


@pytest.fixture
def people():
    return write_people(Path("people"), 10)


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.is_installed():
        pytest.skip("PostgreSQL with pgvector is not on the PATH")
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, monkeypatch):
    """A place for a gallery in each store, which commands use too."""
    is_file = request.param == "sqlite"
    place = "gallery.db" if is_file else request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("REID_GALLERY", place)
    return place


@pytest.fixture
def gallery(people, location):
    with Gallery(location, CLASSIC) as opened:
        opened.enroll_folder(people)
        yield opened


@pytest.fixture(scope="session")
def simulated():
    """Observations by scene, made once."""
    pipeline, made = Pipeline(), {}

    def observe(scene):
        if scene not in made:
            made[scene] = pipeline.observe(f"simulator:{scene}")
        return made[scene]

    return observe


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "walk.mkv"
    reid("simulate", path, "people=2&fps=15&seconds=2")
    return path


@pytest.fixture
def address():
    """Of an RTSP server, which a `streams.camera` sends to."""
    with rtsp_server() as started:
        yield started
