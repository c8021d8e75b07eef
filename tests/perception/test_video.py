import json
import struct
from pathlib import Path

import numpy as np
import pytest

from helpers import reid, reid_json, save
from reid_anthropometry.height import heights
from reid_plugins import Background, Host, Pipeline, Reader, ReadOptions, overlaps, without_secrets
from reid_plugins.io.camera_calibration import read_camera
from reid_plugins.perception.masks import estimate_mask
from videos import SCENE, crossing, pictures, scene, write_boxes, write_video


def frames(source, **options):
    return list(Reader(Host()).frames(str(source), ReadOptions(**options)))


def test_a_variable_frame_rate_and_the_recordings_own_time():
    stamps = [0, 40, 80, 300, 340, 900]
    write_video("a.mp4", pictures(0.6), stamps, creation_time="2024-05-01T10:00:00Z")
    found = frames("a.mp4")
    np.testing.assert_allclose([each.time for each in found], np.divide(stamps, 1000), atol=1e-3)
    assert found[0].started == 1714557600


def test_a_title_that_is_not_utf_8():
    write_video("a.mp4", pictures(0.6), title="Einfahrt Sud")
    Path("b.mp4").write_bytes(Path("a.mp4").read_bytes().replace(b"t Sud", b"t S\xfcd"))
    assert len(frames("b.mp4")) == len(frames("a.mp4")) > 0


def test_a_phones_rotation():
    [upright] = pictures(0.1, crossing(1, 0))
    data = write_video(Path("a.mp4"), [np.rot90(upright)] * 2).read_bytes()
    plain, turned = (
        struct.pack(">9i", a, b, 0, -b, a, 0, 0, 0, 1 << 30)
        for a, b in ((1 << 16, 0), (0, 1 << 16))
    )
    at = data.index(plain, data.index(b"tkhd"))
    Path("b.mp4").write_bytes(data[:at] + turned + data[at + 36 :])
    assert abs(frames("b.mp4")[0].colour().astype(int) - upright).mean() < 4


def test_a_damaged_tail_gives_the_rest_and_junk_is_named(caplog):
    data = write_video(Path("a.mkv"), pictures(6, crossing(1, 0))).read_bytes()
    Path("cut.mkv").write_bytes(data[: len(data) // 2])
    assert 15 < len(frames("cut.mkv")) < 45
    assert "cut short" in caplog.text
    Path("junk.mp4").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\na.mkv\n")
    result = reid("watch", "junk.mp4", "missing.mp4", "a.mkv", "--preset", "classic", status=1)
    assert "junk.mp4: not a video" in result.stderr
    assert "missing.mp4: no such file" in result.stderr
    assert "left after" in result.stdout


def test_a_folder_of_frames():
    for number, picture in enumerate(pictures(1.2)):
        save(Path(f"frames/{number}.png"), picture + np.uint8(number))
    found = frames("frames", fps=5)
    assert (found[10].time, found[10].number) == (2, 11)
    assert found[10].colour()[0, 0, 0] == SCENE[0, 0, 0] + 10


def test_the_background_model_finds_the_person_and_not_their_shadow():
    background = Background()
    for number, picture in enumerate(pictures(3.1, crossing(1, 3))):
        picture[150:190, 100:200] = picture[150:190, 100:200] * (0.8 if number == 30 else 1)
        moving = background.foreground(picture, number / 10)
    assert moving[40:130, 4:38].mean() > 0.75
    assert not moving[:, 45:].any()


def test_the_background_detector_refuses_a_moving_camera_with_the_reason():
    write_video("pan.mp4", pictures(4, pan=3))
    error = reid("watch", "pan.mp4", "--detector", "background", status=1).stderr
    assert "pan.mp4: the camera moves" in error


def test_a_mask_from_the_crop_alone():
    truth = np.zeros((100, 44), bool)
    truth[20:56, 10:34] = truth[5:20, 17:27] = truth[56:96, 11:20] = truth[56:96, 24:33] = True
    mask = estimate_mask(np.where(truth[..., None], np.uint8((150, 30, 40)), SCENE[:100, :44]))
    assert (mask & truth).sum() / (mask | truth).sum() > 0.8


def test_a_video_of_one_person_enrolls_and_one_of_two_says_so(caplog):
    classic = "--preset", "classic"
    write_video("one.mp4", pictures(7, crossing(1, 1.5)))
    write_video("two.mp4", pictures(7, crossing(1, 1.5, 5), crossing(2, 1.5, 105, True)))
    reid("enroll", "--name", "first", "one.mp4", *classic)
    assert "using the background detector" in caplog.text
    assert "several people" in reid("identify", "two.mp4", *classic, status=1).stderr
    assert reid_json("identify", "one.mp4", *classic)[0]["identity"] == "first"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,-1,5,5,9", "line 1"),
        ("1,1,1,1,9,9\n-1,1,1,1,9,9", "line 2"),
        ("1,1,.1,.1,.2,.3", "pixels"),
    ],
)
def test_wrong_mot_boxes_are_named(text, message):
    write_video("a.mp4", pictures(0.3))
    Path("boxes.txt").write_text(text)
    error = reid("watch", "a.mp4", "--detector", "mot:boxes.txt", status=2).stderr
    assert "boxes.txt" in error
    assert message in error


def test_hidden_and_cut_off_frames_stay_out_of_templates():
    walks = crossing(1, 0), crossing(2, 0, 44, True)
    write_video("a.mp4", pictures(5, *walks))
    options = ReadOptions(detector=write_boxes(Path("b.txt"), 5, *walks), body="1")
    crops = Pipeline().observe("a.mp4", options).crops
    chests = np.array([each[len(each) // 4, 6:-6].mean(axis=0) for each in crops])
    assert len(crops) >= 4
    assert np.ptp(chests, axis=0).max() < 15


def test_height_in_closed_form():
    lens = {"width": 320, "height": 200, "fx": 300, "fy": 300, "cx": 160, "cy": 10}
    Path("c.json").write_text(json.dumps(lens | {"floor": [0, -1, 0, 2.4]}))
    write_video("a.mp4", pictures(5, crossing(1, 0)))
    detector = write_boxes(Path("b.txt"), 5, crossing(1, 0))
    pipeline = Pipeline({"cues": {"height": {}}, "annotators": []})
    observation = pipeline.observe("a.mp4", ReadOptions(detector=detector, calibration="c.json"))
    [template] = pipeline.cues[0].describe([observation])
    assert template.data[0] == pytest.approx(2.4 * 90 / 120, abs=0.02)


def test_height_comes_from_the_mask_and_not_from_a_loose_box(simulated):
    seen = simulated("people=1&fps=12")
    picture, [(left, top, right, bottom)] = scene([seen.crops[2]])
    crown, soles = top + np.flatnonzero(seen.masks[2].any(axis=1))[[0, -1]] * 240 / len(
        seen.masks[2]
    )
    lens = {"width": 640, "height": 480, "fx": 500, "fy": 500, "cx": 320, "cy": 20}
    Path("c.json").write_text(json.dumps(lens | {"floor": [0, -1, 0, 2.4]}))
    write_video("a.mp4", [picture] * 20)
    loose = f"{left},{top - 15},{right - left},{bottom - top + 25}"
    Path("b.txt").write_text("".join(f"{n},-1,{loose}\n" for n in range(1, 21)))
    pipeline = Pipeline({"cues": {"height": {}}})
    observation = pipeline.observe("a.mp4", ReadOptions(detector="mot:b.txt", calibration="c.json"))
    [template] = pipeline.cues[0].describe([observation])
    assert template.data[0] == pytest.approx(2.4 * (soles - crown) / (soles - 20), abs=0.035)


def test_tsais_calibration_gives_the_true_ground_distances(data):
    camera = read_camera(str(data("pets09_s2l1") / "View_001.xml"))
    rows = np.loadtxt(data("pets09_s2l1") / "gt.txt", delimiter=",")[::20]
    ends = [np.array([[x + w / 2, y + h], [x + w / 2, y]]) for x, y, w, h in rows[:, 2:6]]
    lines = np.array([camera.sightlines(each, (576, 768)) for each in ends])
    feet = lines[:, 0] * (-camera.floor[3] / (lines[:, 0] @ camera.floor[:3]))[:, None]
    ours, truth = (np.linalg.norm(np.diff(p, axis=0), axis=1) for p in (feet, rows[:, 7:9]))
    assert np.median(abs(ours - truth)) < 0.1
    assert 1.65 < np.median(heights(lines, camera.floor)) < 1.85


@pytest.mark.parametrize("detector", ["people", "yolox", "background"])
def test_pets(data, with_models, detector):
    motmetrics = pytest.importorskip("motmetrics")
    reid("watch", data("pets09_s2l1") / "vtest.avi", "--detector", detector, "--mot", "t.txt")
    truth, found = (np.loadtxt(f, delimiter=",") for f in (data("pets09_s2l1") / "gt.txt", "t.txt"))
    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(1, 796):
        pair = [rows[(rows[:, 0] == frame) & (rows[:, 6] != 0)] for rows in (truth, found)]
        shared = overlaps(*(np.hstack([r[:, 2:4], r[:, 2:4] + r[:, 4:6]]) for r in pair))[0]
        events.update(pair[0][:, 1], pair[1][:, 1], np.where(shared < 0.5, np.nan, 1 - shared))
    mota, idf1 = motmetrics.metrics.create().compute(events, metrics=["mota", "idf1"]).iloc[0]
    least = {"people": (0.84, 0.87), "yolox": (0.82, 0.80), "background": (0.70, 0.65)}[detector]
    assert mota >= least[0]
    assert idf1 >= least[1]


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:s3cret@127.0.0.1/a",
        "rtsp://admin:x@s3cret/?@127.0.0.1/a",
        "rtsp://admin:s3cretpass=1@127.0.0.1/a",
        "rtsp://127.0.0.1/a?user=admin&auth=s3cret",
        "rtsp://127.0.0.1/user=admin_password=s3cret_channel=1",
        "rtsp://127.0.0.1/a?password=x@s3cret",
    ],
)
def test_a_password_is_never_shown(address):
    assert "s3cret" not in without_secrets(address)
