"""Any picture: crops, loose crops, portraits and scenes. People are simulated unless `data` is."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from helpers import reid, reid_json, save
from reid_body.boxes import BoxNetwork
from reid_body.network import BodyNetwork, Window
from reid_plugins import Gallery, InputError, Pipeline, ReadOptions, overlaps, read_image
from videos import scene


def corners(box):
    return np.array([[*box[:2], box[0] + box[2], box[1] + box[3]]], float)


@pytest.fixture
def crops(simulated):
    return [simulated(f"people={person}&fps=12").crops[2] for person in (1, 2, 3)]


@pytest.fixture
def enrolled(crops):
    with Gallery("gallery.db") as gallery:
        for name, crop in zip("abc", crops, strict=True):
            gallery.enroll(name, crop)
        yield gallery


def test_a_tight_crop_is_used_as_it_is_and_pays_for_no_detector(crops, monkeypatch):
    monkeypatch.setattr(BoxNetwork, "__call__", lambda *_: pytest.fail("the detector ran"))
    seen = Pipeline().observe(save(Path("a.png"), crops[0]))
    assert seen.box is None
    np.testing.assert_array_equal(seen.crops[0], crops[0])


@pytest.mark.parametrize("size", [(520, 260), (480, 640), (3000, 4000)], ids=str)
def test_one_person_is_cut_out_in_the_files_own_pixels(crops, enrolled, size):
    picture, [true] = scene([crops[1]], size, height=size[0] // 2)
    match = enrolled.identify(save(Path("a.jpg"), picture))
    assert (match.candidates[0].identity, match.body) == ("b", 1)
    assert overlaps(corners(match.box), true[None])[0] > 0.55


def test_identify_answers_for_each_of_several_from_the_left(crops, enrolled):
    picture, boxes = scene([crops[2], crops[0], crops[1]])
    save(Path("scene.png"), picture)
    lines = reid_json("identify", "scene.png", "--report", "page.html")
    assert [(e["body"], e["candidates"][0]["identity"]) for e in lines] == [*enumerate("cab", 1)]
    found = np.vstack([corners(each["box"]) for each in lines])
    assert overlaps(found, boxes)[0].diagonal().min() > 0.55
    assert Path("page.html").read_text().count("scene.png") == 3
    [chosen] = reid_json("identify", "scene.png", "--body", 2)
    assert (chosen["identity"], chosen["box"]) == ("a", lines[1]["box"])
    with pytest.raises(InputError, match="3 people"):
        enrolled.identify(picture)


def test_enroll_asks_which_of_several_and_never_takes_a_scene(crops):
    save(Path("scene.png"), scene(crops)[0])
    save(Path("empty.png"), scene([])[0])
    error = reid("enroll", "--name", "a", "scene.png", "empty.png", status=1).stderr
    assert "scene.png: it shows 3 people; choose one with --body" in error
    assert "empty.png: no person found" in error
    assert "only 1 to 3" in reid("enroll", "--name", "a", "scene.png", "--body", 4, status=1).stderr
    assert reid_json("gallery", "list") == [[]]
    reid("enroll", "--name", "a", "scene.png", "--body", 3)
    with Gallery("gallery.db") as gallery:
        assert gallery.picture("a").shape[1] < 130
        scores = [gallery.identify(each).candidates[0].cues["clothing"].score for each in crops]
    assert np.argmax(scores) == 2


def test_each_frame_of_a_folder_is_cut(crops):
    for number, picture in enumerate((scene([crops[0]])[0], scene([])[0], crops[0])):
        save(Path(f"walk/{number}.png"), picture)
    assert [each.shape[1] < 200 for each in Pipeline().observe("walk").crops] == [True, True]


def test_a_scene_that_was_kept_as_a_crop_is_cut_by_reindexing(crops):
    picture = scene([crops[0]])[0]
    with Gallery("g.db", {"annotators": []}) as uncut:
        uncut.enroll("a", picture)
    with Gallery("g.db") as gallery:
        before = gallery.identify(picture).candidates[0].cues["clothing"].score
        gallery.reindex(everything=True)
        assert before < 0.8 < 0.99 < gallery.identify(picture).candidates[0].cues["clothing"].score


def test_an_upper_body_finds_the_whole_person(crops, enrolled):
    matches = [enrolled.identify(crop[: len(crop) // 2]) for crop in crops]
    assert [each.candidates[0].identity for each in matches] == list("abc")


def test_joints_and_masks_land_on_the_simulated_truth(simulated):
    seen = simulated("people=1&fps=12")
    for crop, mask, true in zip(seen.crops[:4], seen.masks, seen.landmarks, strict=False):
        [pose] = BodyNetwork()([Window.on(crop)])
        ours, joints = pose.mask(*mask.shape), pose.landmarks()
        assert (ours & mask).sum() / (ours | mask).sum() > 0.75
        names = [f"{j}_{side}" for j in ("shoulder", "knee") for side in ("left", "right")]
        assert max(np.hypot(*np.subtract(joints[n], true[n])) for n in names) < 0.08 * len(crop)


def test_a_real_room_and_its_portrait(data):
    room = read_image(next(data("biwi").glob("*_rgb.jpg")))
    with Gallery("g.db") as gallery:
        gallery.enroll("man", room[130:880, 500:790])
        for file in sorted(data("viper").glob("cam_a/*.bmp"))[:30]:
            gallery.enroll(file.stem, file)
        for picture in (room, room[130:420, 480:800]):
            best = gallery.identify(picture).candidates[0]
            assert (best.identity, set(best.cues)) == ("man", {"clothing", "face"})
        assert "only the head" in gallery.identify(room[150:275, 575:680]).abstained["clothing"]
        with pytest.raises(InputError, match="no person found"):
            gallery.identify(room[:, :480])


def test_real_upper_bodies_keep_most_of_the_figure(data):
    a, b = (sorted(data("viper").glob(f"cam_{c}/*.bmp"))[400:500] for c in "ab")
    with Gallery("g.db", {"cues": {"clothing": {}}}) as gallery:
        for number, file in enumerate(b):
            gallery.enroll(str(number), file)
        whole, upper = (
            np.mean([m.candidates[0].identity == str(n) for n, m in enumerate(matches)])
            for matches in (gallery.identify_many(read_image(f)[:r] for f in a) for r in (128, 64))
        )
    assert whole >= 0.7
    assert upper >= 0.5 * whole


def test_real_padded_crops_are_cut_again(data):
    truth = np.loadtxt(data("pets09_s2l1") / "gt.txt", delimiter=",")
    pipeline, video = Pipeline(), cv2.VideoCapture(str(data("pets09_s2l1") / "vtest.avi"))
    frame = video.read()[1][..., ::-1]
    for x, y, w, h in truth[truth[:, 0] == 1, 2:6]:
        left, top = int(x - 0.6 * w), int(y - 0.6 * h)
        loose = frame[top : top + int(2.2 * h), left : left + int(2.2 * w)]
        found = pipeline.observe(loose, ReadOptions()).box
        assert overlaps(corners(found), corners((x - left, y - top, w, h)))[0] > 0.6
