import os
from pathlib import Path

import pytest

from helpers import reid_process

PLUGIN = """
import pathlib
from reid_plugins import CommandSpec, Run, hookimpl
pathlib.Path("imported").touch()

def wave(run: Run):
    "Waves."
    print("waved")

def wrong(run: Run, what: dict): ...

@hookimpl
def register_commands():
    return [CommandSpec("wave", wave), CommandSpec("wrong", wrong)]
"""


@pytest.fixture
def run():
    Path("site/other-1.dist-info").mkdir(parents=True)
    Path("site/other-1.dist-info/METADATA").write_text("Name: other\nVersion: 1\n")
    Path("site/other-1.dist-info/entry_points.txt").write_text("[reid_plugins]\nother = other\n")
    Path("site/other.py").write_text(PLUGIN)
    return lambda *words: reid_process(*words, env=os.environ | {"PYTHONPATH": "site"})


@pytest.mark.parametrize("words", ["--help", "", "--version", "gallery --help", "demo --help"])
def test_help_does_not_import_a_third_partys_plugin(run, words):
    assert "Traceback" not in (done := run(*words.split())).stderr
    assert ("0." if "version" in words else "Usage: reid") in done.stdout + done.stderr
    assert not Path("imported").exists()


def test_its_commands_run_and_a_broken_one_breaks_no_other(run):
    assert run("wave").stdout == "waved\n"
    assert "Waves." in run("wave", "--help").stdout
    assert "wave" in run("plugins", "list").stdout
    for word in ("wrong", "enrol"):
        assert "Traceback" not in (done := run(word)).stderr
        assert done.returncode == 2
