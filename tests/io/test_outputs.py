"""A slip of the hand in an output's name destroys nothing."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import CLASSIC, REID, crop, reid, save, sqlite_only
from reid_plugins import ConfigError, Gallery, GalleryError, StoreError, write_private
from videos import crossing, feed

pytestmark = sqlite_only
PHOTO = "people/person-0/0.png"
# Each command up to its output's name, and a name that suits it.
WRITERS = {
    "watch door.mp4 --detector mot:door.txt --mot": "out.txt",
    "watch door.mp4 --detector mot:door.txt --tracks": "out.csv",
    **{
        f"watch door.mp4 --detector mot:door.txt --time 2025-01-0{day} --render": f"out.{suffix}"
        for day, suffix in enumerate(("mp4", "mov", "mkv", "avi"), 1)
    },
    f"identify {PHOTO} --report": "out.html",
    f"search {PHOTO} --report": "out.html",
    "evaluate folders people --report": "people/out.html",
    "evaluate folders people --scores": "people/out.csv",
}


def contents():
    return {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}


@pytest.fixture
def site(gallery):
    feed("door", 2, crossing(3, 0))
    Path("site.yaml").write_text(json.dumps(CLASSIC))
    return lambda line, status=0: reid(*line.split(), "--config", "site.yaml", status=status)


@pytest.mark.parametrize("command", WRITERS)
def test_no_output_replaces_an_input_a_gallery_or_another_programs_file(site, gallery, command):
    suffix = Path(WRITERS[command]).suffix
    own = "door.txt" if command.startswith("watch") else PHOTO
    gallery.export("other.db")
    os.rename("other.db", f"other{suffix}")
    Path(f"cut{suffix}").write_bytes(Path("gallery.db").read_bytes()[:5000])
    shutil.copy("door.mp4", f"footage{suffix}")
    os.symlink(own, f"soft{suffix}")
    os.link(own, f"hard{suffix}")
    os.symlink("gallery.db", f"linked{suffix}")
    named = [f"{name}{suffix}" for name in ("other", "cut", "footage", "soft", "hard", "linked")]
    before = contents()
    for target in (own, "gallery.db", "gallery.db-journal", "site.yaml", "people", "x.pdf", *named):
        assert target in site(f"{command} {target}", status=2).stderr
    assert contents() == before


@pytest.mark.parametrize("command", WRITERS)
def test_a_rerun_replaces_its_own_output(site, command):
    files = []
    for _ in range(2):
        site(f"{command} {WRITERS[command]}")
        files.append(os.stat(WRITERS[command]))
    assert files[0].st_ino != files[1].st_ino
    assert (files[1].st_size > 100, files[1].st_mode & 0o077) == (True, 0)
    assert not list(Path().rglob(".partial-*"))


def test_files_that_are_read_beside_an_input_count_as_inputs(site, recording):
    for each in recording.parent.iterdir():
        shutil.copy(each, ".")
    Path("people/person-0/0.landmarks.json").write_text("{}")
    reid("record", "walk.mkv", "session")
    before = contents()
    for line in (
        "watch walk.mkv --tracks walk.json",
        "watch session --tracks session/skeleton.csv",
        "watch door.mp4 --calibration door.txt --mot door.txt",
        f"identify {PHOTO} --report people/person-0/0.landmarks.json",
        f"measure session --picture {next(Path('session/depth').iterdir())}",
    ):
        assert "is an input" in site(line, status=2).stderr
    assert "two outputs" in site("watch door.mp4 --mot a.txt --tracks ./a.txt", status=2).stderr
    assert contents() == before


def test_pictures_that_we_name_replace_only_our_own(site):
    save(Path("mine/1.png"), crop(9))
    save(Path("mine/clothing.png"), crop(9))
    Path("mine/index.html").write_text("<!doctype html><title>My site</title>")
    before = contents()
    lines = "gallery show person-0 --pictures", "search person-0 --pictures", f"draw {PHOTO} --out"
    for line in (*lines, "demo --out"):
        assert "no earlier output" in site(f"{line} mine", status=2).stderr
    assert contents() == before
    for line in lines[:2]:
        site(f"{line} ours")
    assert sorted(os.listdir("ours")) == ["1.png", "2.png"]


def test_a_run_that_fails_keeps_the_earlier_files(site, gallery, monkeypatch):
    outputs = "--mot t.txt --tracks t.csv --render v.mp4"
    site(f"watch door.mp4 --detector mot:door.txt {outputs}")
    earlier = {name: Path(name).read_bytes() for name in ("t.txt", "t.csv", "v.mp4")}
    site(f"watch typo.mp4 {outputs}", status=1)
    site(f"watch door.mp4 --detector typo {outputs}", status=2)

    def fail(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(gallery.journal, "announce", fail)
    with pytest.raises(StoreError):
        list(gallery.watch(feed("yard", 3, crossing(4, 1), mot="t.txt", render="v.mp4")))
    assert {name: Path(name).read_bytes() for name in earlier} == earlier


def test_a_link_is_written_through_and_a_pipe_is_written_to(site):
    os.symlink("real.html", "link.html")
    site(f"identify {PHOTO} --report link.html")
    assert (os.path.islink("link.html"), os.path.isfile("real.html")) == (True, True)
    command = [*REID, "identify", PHOTO, "--preset", "classic", "--report", "/dev/stdout"]
    assert subprocess.run(command, capture_output=True).stdout.startswith(b"<!doctype html>")


def test_a_plugins_output_replaces_no_gallery(gallery):
    with pytest.raises(ConfigError, match="is a gallery"):
        write_private("gallery.db", b"x")
    assert len(gallery.people()) == 10


@pytest.mark.parametrize("name", ["x.csv", "x.XLSX", "x.json"])
def test_a_gallery_is_not_made_under_the_name_of_another_format(site, name):
    assert "reid visits --csv" in site(f"gallery export {name}", status=2).stderr
    site(f"enroll people -g {name}", status=2)
    assert not os.path.exists(name)


@pytest.mark.parametrize("size", [0, 1, 100, 4096, 40_000])
def test_a_gallery_that_is_cut_short_is_left_alone(site, size):
    Path("cut.db").write_bytes(left := Path("gallery.db").read_bytes()[:size])
    for line in ("enroll people -g", "gallery list -g", "tokens add a -g", "gallery import"):
        refusal = site(f"{line} cut.db", status=1).stderr
        assert ("cut.db" in refusal, "damaged" in refusal) == (True, True), refusal
    with pytest.raises(GalleryError):
        Gallery("cut.db")
    assert Path("cut.db").read_bytes() == left


@pytest.mark.parametrize(
    "line",
    [
        f"identify {PHOTO} {PHOTO} --report out.html",
        "evaluate folders people --report out.html --json",
        "watch door.mp4 --detector mot:door.txt --tracks out.csv --json",
        f"describe {PHOTO}",
        "gallery list",
    ],
)
def test_a_closed_standard_output_is_no_error_and_loses_no_file(site, line):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*REID, *line.split(), "--config", "site.yaml"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=100)
    os.close(writer)
    assert (done.returncode, re.sub(rb"notice: .*flatters.*\n", b"", done.stderr)) == (0, b"")
    assert [each.name in line for each in Path().glob("out.*")] == [True] * ("out." in line)
    if "door" in line:
        assert len(Path("out.csv").read_text().splitlines()) == 21


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")
def test_a_full_standard_output_is_an_error(gallery):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*REID, "gallery", "list"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        1,
        b"error: standard output: no space left on device\n",
    )
