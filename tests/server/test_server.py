import http.client
import json
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from helpers import crop, reid, reid_json, sqlite_only, stored_bytes
from reid_plugins import Pipeline, encode_png
from servers import Service
from videos import crossing, feed, pictures, scene, write_video


def photo(person, view=7, name="probe.png"):
    return [("files", (name, encode_png(crop(person, view))))]


@pytest.fixture
def service(gallery, location):
    with Service(location, "--preset", "classic", "--max-upload", 2) as running:
        yield running


def test_the_whole_job(service, location):
    admin, name = service.admin, "Zoë/Quux <b>?#%"
    path, files = (
        f"/api/people/{quote(name)}",
        [*photo(50, 0), *photo(50, 1), ("files", ("x.jpg", b"no"))],
    )
    done = admin.post("/api/enroll", data={"name": name, "camera": "door"}, files=files).json()
    assert (done["added"], done["failed"][0][:17]) == (2, "x.jpg: not a JPEG")
    match = service.reader.post("/api/identify", files=photo(50, name="../../a.png")).json()
    assert (match["identity"], match["source"], match["review"]) == (name, "a.png", None)
    asked = {"data": {"top": 2}, "files": photo(50, name="blob")}
    found = service.reader.post("/api/search", **asked).json()["sightings"]
    assert [(each["identity"], each["camera"]) for each in found] == [(name, "door")] * 2
    assert admin.get(f"/api/sightings/{found[0]['id']}/picture").content[:2] == b"\xff\xd8"
    page = admin.get("/api/people", params={"limit": 6}).json()
    rest = admin.get("/api/people", params={"after": page["next"]}).json()
    assert (len(page["people"] + rest["people"]), rest["next"]) == (11, None)
    assert len(admin.get("/api/people", params={"containing": "%"}).json()["people"]) == 1
    assert len(admin.get(path).json()["observations"]) == 2
    assert admin.patch(path, json={"name": "person-1"}).status_code == 409
    assert [admin.delete(path).status_code for _ in range(2)] == [204, 404]
    log = admin.get("/api/audit").json()
    assert [(e["actor"], e["action"], e["person"], e["name"]) for e in log[::-1]] == [
        (actor, action, 11, None)
        for actor, action in map(
            str.split,
            ("admin enroll", "read identify", "read search", "admin show", "admin forget"),
        )
    ]
    metrics = admin.get("/metrics").text
    assert 'reid_decisions_total{decision="match"} 1.0' in metrics
    assert 'reid_requests_total{route="forget_person",status="404"} 1.0' in metrics
    assert b"Quux" not in stored_bytes(location) + metrics.encode()


def test_each_person_of_a_scene_gets_an_answer(simulated):
    crops = [simulated(f"people={person}&fps=12").crops[2] for person in (1, 2)]
    files = [("files", ("scene.png", encode_png(scene(crops)[0])))]
    with Service("g.db") as service:
        refused = service.admin.post("/api/enroll", data={"name": "b"}, files=files)
        service.admin.post("/api/enroll", data={"name": "b", "body": "2"}, files=files)
        answers = service.reader.post("/api/everyone/identify", files=files).json()
    assert (refused.status_code, "2 people" in refused.json()["detail"]) == (422, True)
    scores = {each["body"]: each["candidates"][0]["cues"]["clothing"]["score"] for each in answers}
    assert scores[1] < 0.8 < 0.99 < scores[2]


@sqlite_only
def test_every_route_asks_for_the_right_token(service, location):
    assert service.url.startswith("http://127.0.0.1:")
    paths = service.reader.get("/openapi.json").json()["paths"]
    routes = [(m, p.replace("{sighting}", "1")) for p, methods in paths.items() for m in methods]
    with service.client() as nobody:
        open_ = [
            p
            for m, p in [*routes, ("get", "/openapi.json")]
            if nobody.request(m, p).status_code != 401
        ]
        assert open_ == ["/health"]
        assert "default-src 'self'" in nobody.get("/").headers["content-security-policy"]
        refused = [
            p for m, p in routes if m != "get" and service.reader.request(m, p).status_code != 403
        ]
        assert {each.rpartition("/")[2] for each in refused} == {"identify", "search"}
        assert service.reader.get("/api/audit").status_code == 403
        asking = service.reader.post("/api/identify", data={"review": "true"}, files=photo(1))
        assert asking.status_code == 403

        [made] = reid_json("tokens", "add", "door 3")
        nobody.headers["Authorization"] = f"Bearer {made['token']}"
        time.sleep(0.06)
        assert nobody.get("/api/about").json()["token"] == "door 3"
        reid("tokens", "revoke", "door 3")
        time.sleep(1.05)
        assert nobody.get("/api/about").status_code == 401
    assert [each["name"] for each in reid_json("tokens", "list")[0]] == ["admin", "read"]
    assert service.tokens["admin"].encode() not in stored_bytes(location)


@sqlite_only
def test_bad_requests_get_a_reason(service):
    def refusal(path, status=422, **request):
        response = service.admin.post(path, **request)
        assert response.status_code == status, response.text
        assert "/tmp" not in response.text
        return response.json()["detail"]

    long = write_video(Path("long.mp4"), [np.zeros((16, 16, 3), np.uint8)] * 1900).read_bytes()
    for name, content, reason in (
        ("a.png", b"", "a.png: the file is empty"),
        ("a.txt", b"notes", "a.txt: no sensor knows"),
        ("a.mp4", b"#EXTM3U\nother.ts\n", "not a video"),
        ("a.pgm", b"P5 9000 9000 255\n", "64 megapixels"),
        ("long.mp4", long, "1800 frames"),
    ):
        assert reason in refusal("/api/identify", files={"files": (name, content)})
    assert "files" in refusal("/api/identify", data={"files": "people/person-1/0.png"})
    assert "detector" in refusal("/api/identify", data={"detector": "mot:a.txt"}, files=photo(1))
    assert "soon" in refusal("/api/identify", data={"time": "soon"}, files=photo(1))
    assert "name must" in refusal("/api/enroll", data={"name": " "}, files=photo(1))
    assert "2 MB" in refusal("/api/search", 413, files={"files": ("a.png", bytes(3_000_000))})
    endless = iter([bytes(10**6)] * 9)
    assert "8 MB" in refusal("/api/merge", 413, content=endless)
    headers = {"content-type": "application/json"}
    assert "name" in refusal(
        "/api/merge", content=b'{"name": NaN, "into": "\\ud800"}', headers=headers
    )


def test_an_edge_device_posts_templates(service, gallery):
    def post(action, body, **more):
        return service.admin.post(f"/api/templates/{action}", json=body | more)

    edge = Pipeline(preset="classic")
    assert (
        post("enroll", edge.describe(crop(50)).model_dump(), name="new", camera="a").json()["added"]
        == 1
    )
    assert gallery.identify(crop(50, 1)).identity == "new"
    [sent] = reid_json("describe", "people/person-4/0.png", "--preset", "classic")
    by_picture = gallery.identify("people/person-4/0.png").candidates[0]
    by_templates = post("identify", sent).json()["candidates"][0]
    assert by_templates["cues"]["clothing"]["score"] == by_picture.cues["clothing"].score
    own = sent["templates"]["clothing"]
    for templates, reason in (
        ({"clothing": own | {"fingerprint": "other"}}, "other options or weights"),
        ({"clothing": own | {"data": [1, 2], "shape": None}}, "cannot be compared"),
        ({"clothing": own | {"data": [1, 2]}}, "do not fill"),
        ({"cloth": own}, "unknown cue"),
    ):
        assert reason in post("enroll", sent, name="bad", templates=templates).json()["detail"]
    assert len(gallery.people()) == 11


@sqlite_only
def test_a_clip_and_a_sequence_are_one_probe_each(service):
    clip = write_video(Path("walk.mp4"), pictures(7, crossing(3, 1.5))).read_bytes()
    for files in ({"files": ("walk.mp4", clip)}, [*photo(3, 5), *photo(3, 6)]):
        match = service.reader.post("/api/identify", files=files).json()
        assert match["candidates"][0]["identity"] == "person-3"


def test_events_of_another_process_arrive_and_can_be_resumed(service, gallery):
    def read(response, count):
        lines = (line for line in response.iter_lines() if line.startswith("data: "))
        return [json.loads(next(lines)[6:]) for _ in range(count)]

    with service.reader.stream("GET", "/api/events") as response:
        events = [each.to_dict() for each in gallery.watch(feed("door", 6, crossing(30, 0)))]
        assert read(response, len(events)) == events
    with service.reader.stream("GET", "/api/events", headers={"Last-Event-ID": "1"}) as response:
        assert read(response, 1) == events[1:2]


@sqlite_only
def test_overload_is_refused_and_passes(service):
    stalled = [http.client.HTTPConnection(service.url[7:]) for _ in range(64)]
    for each in stalled:
        headers = {
            **service.reader.headers,
            "Content-Length": "9",
            "Content-Type": "multipart/form-data; boundary=a",
        }
        each.request("POST", "/api/identify", b"-", headers)
    time.sleep(0.5)
    refused = service.reader.post("/api/identify", files=photo(1))
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert service.reader.get("/health").is_success and service.reader.get("/api/people").is_success  # noqa: PT018
    for each in stalled:
        each.close()
    time.sleep(0.5)
    assert service.reader.post("/api/identify", files=photo(1)).is_success


def test_clients_at_once_and_a_kill_lose_nothing(service, gallery):
    def work(person):
        with service.client("admin") as client:
            client.post(
                "/api/enroll", data={"name": person}, files=photo(person, 0)
            ).raise_for_status()
            match = client.post("/api/identify", files=photo(person)).raise_for_status().json()
            if person % 2:
                client.delete(f"/api/people/{person}").raise_for_status()
        return int(match["candidates"][0]["identity"])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(100, 124))) == list(range(100, 124))
    service.process.kill()
    assert [p.name for p in gallery.people(containing="1")][:-1] == list(
        map(str, range(100, 124, 2))
    )


def test_retention_runs_on_its_own(gallery, location):
    Path("c.yaml").write_text("preset: classic\nretention: 1h")
    gallery.enroll("old", crop(30), time=time.time() - 7200)
    with Service(location, "--config", "c.yaml") as service:
        deadline = time.time() + 20
        while not (log := service.admin.get("/api/audit").json()) and time.time() < deadline:
            time.sleep(0.1)
    assert (log[0]["actor"], log[0]["outcome"], len(gallery.people())) == (
        "retention",
        "1 erased",
        10,
    )


@sqlite_only
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more_is_503_until_it_does(service, gallery, location):
    def enroll(limit):
        resource.prlimit(
            service.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY)
        )
        return service.admin.post("/api/enroll", data={"name": "new"}, files=photo(50)).status_code

    assert (enroll(Path(location).stat().st_size), len(gallery.people())) == (503, 10)
    assert (enroll(resource.RLIM_INFINITY), len(gallery.people())) == (200, 11)


@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_it_outlasts_a_restart_of_the_database(service, postgres):
    postgres.crash()
    try:
        assert service.reader.post("/api/identify", files=photo(3)).status_code == 503
    finally:
        postgres.start()
    assert service.reader.post("/api/identify", files=photo(3)).json()["identity"] == "person-3"
