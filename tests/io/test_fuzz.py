"""Damaged copies of every kind of input: an answer or an error that names the file, never a crash.

REID_FUZZ sets how many copies of each.
"""

import json
import os
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import CLASSIC, crop, reid, save, write_people
from reid_plugins import Gallery, Host
from skeletons import csv_text, poses
from videos import crossing, pictures, write_boxes, write_video

ROUNDS = int(os.environ.get("REID_FUZZ", 12))
ODD = (
    *b"nan inf -inf 1e999 1e30 -1e30 1e-30 0 -1 99999999999999999999 null true [] {} [[1]]".split(),
    *(b"", b'""', b"\0", b"\xff", b'"', b"\n", b"*a", b"\\ud800", b"x" * 5000, b"[" * 3000),
)
CONFIG = """\
cues:
  clothing: {preset: classic, lifetime: 12h, weight: 1.5}
  height: {required: false}
fusion: {rule: mean, normalise: z}
false_match_rate: 0.01
enrolled_prior: 0.5
retention: 30d
watch: {anonymous_for: 24h, travel: [{between: [door, yard], at_least: 30s}]}
"""
LENS = {"width": 320, "height": 200, "fx": 300, "fy": 300, "cx": 160, "cy": 100}
TSAI = """<Camera><Geometry width="320" height="200" dpx="0.01" dpy="0.01"/>
<Intrinsic focal="3" kappa1="0.001" cx="160" cy="100" sx="1"/>
<Extrinsic tx="0" ty="2000" tz="0" rx="1.7" ry="0" rz="0"/></Camera>"""
WALK = "describe walk.mp4 --preset classic --detector mot:boxes.txt"
# The file to damage, and a command that reads it.
READERS = {
    "config.yaml": "identify crop.png -g export.db --config config.yaml",
    "walk.csv": "describe walk.csv",
    "lab/wide.csv": "measure lab/wide.csv",
    "lab/columns.yaml": "measure lab/wide.csv",
    "kgbd.txt": "measure kgbd.txt",
    "walk.skeleton": "measure walk.skeleton",
    "azure.json": "measure azure.json",
    "depth.mkv": "describe depth.mkv",
    "folder/intrinsics.json": "measure folder",
    "lens.json": f"{WALK} --calibration lens.json",
    "lens.xml": f"{WALK} --calibration lens.xml",
    "boxes.txt": WALK,
    "walk.mp4": WALK,
    "crop.png": "describe crop.png",
    "crop.landmarks.json": "describe crop.png --preset classic",
    "scores.csv": "fuse scores.csv",
    "export.db": "gallery import export.db -g new.db",
    "opened.db": "identify crop.png -g opened.db --preset classic --report page.html",
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("samples"))
        write_samples()
    return folder


def write_samples():
    rng, joints = np.random.default_rng(0), [each for _, each in poses(frames=20)]
    ntu = ([*each.values(), *list(each.values())[2:7]] for each in joints)
    texts = {
        "config.yaml": CONFIG,
        "walk.csv": csv_text(frames=12),
        "lab/wide.csv": f"n,{','.join(f'{name}_{axis}' for name in joints[0] for axis in 'xyz')}\n"
        + "".join(
            f"{n},{','.join(f'{v:.3f}' for v in np.ravel(list(each.values())))}\n"
            for n, each in enumerate(joints)
        ),
        "lab/columns.yaml": "frame: 1\nfps: 30\nunit: m\njoints: {Head: [11, 12, 13], Spine: 5}",
        "kgbd.txt": "".join(
            "{};{:.3f};{:.3f};{:.3f}\n".format(re.sub(r"\B([A-Z])", r"-\1", name), *each[name])
            for each in joints
            for name in sorted(each, key=lambda name: name != "Head")
        ),
        "walk.skeleton": "20\n"
        + "".join(
            f"1\n7{' 0' * 9}\n25\n"
            + "".join(f"{x:.3f} {y:.3f} {z:.3f}{' 0' * 8} 2\n" for x, y, z in each)
            for each in ntu
        ),
        "lens.json": json.dumps(LENS | {"distortion": [0.1, 0, 0, 0], "floor": [0, -1, -0.1, 2]}),
        "lens.xml": TSAI,
        "crop.landmarks.json": json.dumps({"hip_left": [20, 64], "neck": [28, 20]}),
        "scores.csv": "probe,candidate,cue,score,truth\n"
        + "".join(
            f"q{a},p{b},{cue},{rng.normal(3 * (a == b)):.3f},p{a}\n"
            for a, b in np.ndindex(14, 14)
            for cue in ("voice", "iris")
        ),
    }
    Path("lab").mkdir()
    for name, text in texts.items():
        Path(name).write_text(text)
    save(Path("crop.png"), crop(1, 5))
    write_video(Path("walk.mp4"), pictures(1.5, crossing(3, -1)))
    write_boxes(Path("boxes.txt"), 1.5, crossing(3, -1))
    reid("simulate", "depth.mkv", "fps=5&seconds=1")
    reid("record", "depth.mkv", "folder")
    Path("depth.json").rename("azure.json")
    with Gallery("opened.db", CLASSIC) as gallery:
        gallery.enroll_folder(write_people(Path("people"), 3, views=1))
        gallery.export("export.db")


def damaged(data, rng):
    at, way = rng.randrange(len(data)), rng.random()
    if way < 0.1:
        return data[:at]
    if b"\0" in data:
        # Most of a binary file's structure lies at its start, or at the ends of its pages.
        changed = bytearray(data)
        for _ in range(rng.choice((1, 4, 30))):
            near = rng.choice((rng.randrange(9000), at - at % 4096 - rng.randrange(200), at))
            changed[near % len(data)] = rng.choice((0, 255, rng.randrange(256)))
            at = rng.randrange(len(data))
        return bytes(changed)
    if way < 0.25:
        lines = data.splitlines(keepends=True)
        lines[rng.randrange(len(lines))] *= rng.choice((0, 2))
        return b"".join(lines)
    words = list(re.finditer(rb"[\w.+-]+" if way < 0.5 else rb"-?[\d.]+", data))
    word, odd = rng.choice(words), rng.choice(ODD)
    return (
        data.replace(word[0], odd) if way > 0.9 else data[: word.start()] + odd + data[word.end() :]
    )


@pytest.mark.parametrize("name", READERS)
def test_damage_never_crashes(samples, name, caplog):
    shutil.copytree(samples, ".", dirs_exist_ok=True)
    command, host, clean = [*READERS[name].split(), "--json"], Host(), Path(name).read_bytes()
    reid(*command, host=host)
    problems = {}
    for seed in range(ROUNDS):
        Path(name).write_bytes(damaged(clean, random.Random(f"{name} {seed}")))
        Path("new.db").unlink(missing_ok=True)
        caplog.clear()
        try:
            result = reid(*command, host=host, status=None)
        except Exception as error:
            problems[repr(error)[:60]] = seed
            continue
        said = result.stderr + caplog.text
        is_named = "gallery reindex" in said or any(
            Path(word.removeprefix("mot:")).name in said
            for word in command
            if "." in word or word == "folder"
        )
        if re.search("failed: |NaN|Infinity", said + result.stdout) or (
            result.exit_code and not is_named
        ):
            problems[said[-150:]] = seed
    assert problems == {}, "\n".join(f"{seed}: {what!r}" for what, seed in problems.items())
