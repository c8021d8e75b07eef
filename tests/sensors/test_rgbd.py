import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from helpers import reid, reid_json, save
from reid_anthropometry.report import measures
from reid_plugins import Host, InputError, Pipeline, Reader, ReadOptions, read_image
from reid_simulator.scene import Scene, Stage
from reid_simulator.walker import Walker


def frames(source):
    return Reader(Host()).frames(str(source), ReadOptions())


def test_points_and_colour_pixels_equal_the_sdks(data):
    [frame] = frames(data("azure_kinect") / "recording.mkv")
    truth = np.loadtxt(data("azure_kinect") / "sdk_points.csv", delimiter=",", skiprows=1)
    columns, rows = truth[:, :2].astype(int).T
    points = frame.rig.depth.rays()[rows, columns] * truth[:, 2:3] / 1000
    assert abs(1000 * points - truth[:, 3:6]).max() < 1
    assert abs(frame.rig.colour_pixels(points) - truth[:, 6:8]).max() < 0.5
    assert np.median(frame.depth[frame.depth > 0]) == pytest.approx(1.491, abs=1e-3)
    assert frame.up[1] < -0.9
    assert frame.time == pytest.approx(0.800222, abs=1e-6)
    assert frame.colour().shape == (frame.rig.colour.height, frame.rig.colour.width, 3)


def test_a_recording_with_its_json_gives_the_scene_back(recording, simulated):
    replayed, direct = Pipeline().observe(recording), simulated("people=2&fps=15&seconds=2")
    assert replayed.skeleton.family == "azure"
    for name, measure in measures(direct).items():
        assert measures(replayed)[name].value == pytest.approx(measure.value, abs=0.01), name


def test_a_recording_and_its_json_are_one_observation(recording):
    shutil.copytree(recording.parent, "people/walker")
    assert reid_json("enroll", "people")[0]["added"] == 1
    assert len(reid_json("gallery", "list")[0][0]["templates"]) >= 4


def test_a_recording_streams_in_constant_memory(recording):
    tracemalloc.start()
    sizes = [tracemalloc.get_traced_memory()[0] for _ in frames(recording)]
    tracemalloc.stop()
    assert len(sizes) == 30
    assert sizes[-1] - sizes[5] < 640 * 576 * 4


def test_a_truncated_recording_gives_what_it_holds_and_says_so(recording, caplog):
    Path("cut.mkv").write_bytes(recording.read_bytes()[: recording.stat().st_size // 2])
    assert 10 < len(list(frames("cut.mkv"))) < 17
    assert "cut short" in caplog.text


def test_record_saves_a_source_for_replay(recording):
    reid("record", recording, "saved", "--seconds", 0.3)
    pairs = list(zip(frames("saved"), frames(recording), strict=False))
    assert len(pairs) == 5
    for again, first in pairs:
        np.testing.assert_array_equal(again.depth, first.depth)
        np.testing.assert_allclose(again.bodies[0].positions, first.bodies[0].positions, atol=1e-4)
        assert abs(again.colour().astype(int) - first.colour()).mean() < 2
    reid("record", recording, "saved", status=2)


def test_depth_alone_gives_the_floor_masks_height_and_widths():
    scene = Stage(Scene(people=(3,), standing=True, seconds=0.2, fps=15, tracker="masks"))
    for number, frame in enumerate(scene.frames()):
        save(Path(f"plain/depth/{number}.png"), (frame.depth * 1000).round().astype(np.uint16))
    with pytest.raises(InputError, match=r"intrinsics\.json"):
        Pipeline().observe("plain")
    Path("plain/intrinsics.json").write_text(json.dumps(vars(frame.rig.depth)))
    observation = Pipeline().observe("plain")
    np.testing.assert_allclose(observation.floor, scene.camera.floor, atol=0.02)
    found = measures(observation)
    assert found["height"].value == pytest.approx(Walker.numbered(3).height, abs=0.025)
    assert 0.35 < found["width at shoulders"].value < 0.6
    assert overlap(observation.depths[-1], frame.bodies[0].mask) > 0.85


def overlap(view, truth):
    mask = np.zeros_like(truth)
    mask[view.window] = view.depth > 0
    return (mask & truth).sum() / (mask | truth).sum()


def test_masks_grow_from_each_skeleton():
    scene = "simulator:people=1,2&seconds=0.1&fps=10&standing=true&tracker="
    for body in next(frames(scene + "masks")).bodies:
        [view] = Pipeline().observe(scene + "skeletons", ReadOptions(body=body.id)).depths
        assert overlap(view, body.mask) > 0.85


def test_biwi(data):
    [found] = reid_json("measure", data("biwi"), "--picture", "mesh.png")
    values = {name: each["value"] for name, each in found["measures"].items()}
    assert 160 < values["height"] < 195
    assert 15 < values["geodesic to left shoulder"] < 45
    assert read_image("mesh.png").std() > 10
    for folder in ("Training/000", "Training/001", "Testing/Still/000a"):
        shutil.copytree(data("biwi"), Path("set", folder))
    assert reid_json("evaluate", "biwi", "set")[0]["queries"] == 1


def test_utd_mhad(data):
    [result] = reid_json("evaluate", "utd-mhad", data("utd_mhad"))
    assert result["queries"] == 8
    assert result["cues"]["anthropometry"]["rank1"] >= 7 / 8


def test_a_mesh_comes_back_from_ply_whichever_axis_is_up():
    open3d = pytest.importorskip("open3d")
    reid("measure", "simulator:standing=true&seconds=0.1", "--mesh", "body.ply")
    mesh = open3d.io.read_triangle_mesh("body.ply")
    open3d.io.write_triangle_mesh(
        "z.ply", mesh.rotate(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0.0]]))
    )
    for file in ("body.ply", "z.ply"):
        height = measures(Pipeline().observe(file))["height"].value
        assert height == pytest.approx(Walker.numbered(1).height, abs=0.05)
    open3d.io.write_triangle_mesh("mm.ply", mesh.scale(1000, np.zeros(3)))
    with pytest.raises(InputError, match="in metres"):
        Pipeline().observe("mm.ply")


def test_the_demo_counts_whom_it_names_and_shows_the_misses_too():
    [result] = reid_json("demo", "--out", "page")
    matches = result["matches"]
    named = [each["identity"] == each["source"].split(",")[0] for each in matches]
    assert (len(matches), result["named_rightly"]) == (12, sum(named))
    assert all(
        each for each, match in zip(named, matches, strict=True) if "hour" in match["source"]
    )
    assert result["named_wrongly"] == sum(bool(each["identity"]) for each in matches) - sum(named)
    assert Path("page/index.html").read_text("utf-8").count("<img") > 12
