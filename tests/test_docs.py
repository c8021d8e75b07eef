import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
import yaml

import generate
from helpers import crop, reid, save, write_people
from pages import PAGES, ROOT, blocks, follow, new_environment, shell
from reid_plugins import Host, Pipeline, TemplateSet
from reid_plugins.cli.main import build_app
from videos import crossing, pictures, write_video

TUTORIALS = ROOT / "docs/tutorials"
REFERENCES = [page for page in PAGES if page.parent != TUTORIALS]
# What needs a device, a server or a data set, or has a test of its own, is only parsed.
NOT_RUN = r"rtsp:|kinect:|postgresql:|--ray|--workers|reid (train|serve|evaluate viper)"


def snippets(language, pages):
    return [text for page in pages for kind, _, text in blocks(page) if kind == language]


def test_the_cue_tutorial_and_the_examples():
    environment = new_environment()
    printed = follow(TUTORIALS / "cue.md", environment)
    assert "Stored." in printed
    face, fused = (
        float(re.findall(rf"{n} +([\d.]+)", printed.split("Stored.")[1])[-1])
        for n in ("\n  face", "fused")
    )
    assert fused > face
    assert "adds to rank-1" in Path("after.html").read_text()
    shutil.copytree(ROOT / "examples", "examples")
    sources = [each.read_text() for each in sorted(Path("examples").glob("*/reid_*_*.py"))]
    assert sources[::-1] == snippets("python", [TUTORIALS / "cue.md"])
    script = (
        "pip install ./examples/{npz-sensor,thermal}; python -m pytest -k 'not conforms' examples"
    )
    assert "5 passed" in shell(script, environment)


def test_the_rgbd_tutorial():
    printed = follow(TUTORIALS / "rgbd.md", new_environment())
    assert re.search(r"height +1\d\d\.\d ± [\d.]+ cm", printed)
    assert re.search(r"later.mkv: ben .*\n.*clothing.*\n.*\n  ben +\+", printed)
    assert re.search(r"track \d is ben", printed)
    assert "first candidate: ben" in printed


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
def test_the_deployment_tutorial():
    printed = follow(TUTORIALS / "deploy.md", new_environment())
    assert re.findall(r"(\w+) +track \d left .*: (walker-\d+|anon)", printed) == [
        ("door", "walker-3"),
        ("door", "anon"),
        ("yard", "walker-3"),
    ]
    assert '"decision":"match","identity":"walker-3"' in printed
    assert '"actor":"front-desk","action":"forget"' in printed
    assert ".png: walker-2" in printed
    assert b"walker-3" not in Path("site.db").read_bytes() + Path("restored.db").read_bytes()


@pytest.mark.parametrize("text", snippets("python", REFERENCES))
def test_each_program(text, simulated, capsys):
    for person in range(1, 5):
        first, *_, last = simulated(f"people={person}&fps=12").crops
        save(Path(f"people/person-{person}/a.jpg"), first)
    save(Path("probe.jpg"), last)
    exec(text, {})
    assert re.match("(match )?person-4", capsys.readouterr().out)


@pytest.mark.parametrize(
    "page", [p for p in REFERENCES if snippets("sh", [p])], ids=lambda p: p.name
)
def test_each_command_of_a_page(page):
    write_people(Path("people"), 12)
    for folder in ("labelled", "crowd"):
        shutil.copytree("people", folder)
    for name in ("probe", "photo", "crop"):
        save(Path(f"{name}.jpg"), crop(1, 5))
    for file in Path("crowd").glob("*/*"):
        file.rename(f"crowd/{file.parent.name}-{file.name}")
    for folder in list(Path("crowd").glob("*/")):
        folder.rmdir()
    for name in ("door.mp4", "yard.mp4", "hall.avi"):
        write_video(Path(name), pictures(3, crossing(3, 1.5)))
    Path("people/person-0").rename("people/Ana")
    reid("enroll", "people")
    commands = dict(generate.commands(typer.main.get_command(build_app(Host()))))
    for line in "".join(snippets("sh", [page])).replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "reid" and re.search(NOT_RUN, line):
            length = 2 if " ".join(words[:2]) in commands else 3
            commands[" ".join(words[:length])].make_context("reid", words[length:])
        elif words[0] == "reid":
            reid(*words[1:])


@pytest.mark.parametrize("text", snippets("yaml", REFERENCES))
def test_each_config_loads(text):
    assert Pipeline(yaml.safe_load(text)).cues


@pytest.mark.parametrize("text", snippets("json", REFERENCES))
def test_each_piece_of_json_is_valid(text):
    values = json.loads(text)
    assert TemplateSet(**values) if "templates" in values else values


def test_the_references_are_those_of_the_code():
    assert [p.name for p, text in generate.pages().items() if p.read_text("utf-8") != text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), os.path.normpath(target)
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/-]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert len(named) > 40
    assert [
        n for n in named if not any((at / n).exists() for at in (ROOT, ROOT / "reid_plugins"))
    ] == []
