import json
import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from helpers import Bands, host_with, reid
from reid_plugins import Host, Template
from reid_plugins.testing.checks import CHECKS, check_cue


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("cue", list(Host().cues))
def test_built_in_cues_conform(cue, check):
    check_cue(cue, check)


class Random(Bands):
    def describe(self, observations):
        return [Template(np.random.default_rng().normal(size=8)) for _ in observations]


class Scribbles(Bands):
    def describe(self, observations):
        for each in observations:
            each.crops[0][0] = 0
        return super().describe(observations)


class Batchwise(Bands):
    def describe(self, observations):
        return [Template(t.data + 40 * len(observations)) for t in super().describe(observations)]


class Backwards(Bands):
    def compare(self, probes, gallery):
        return -super().compare(probes, gallery)


@pytest.mark.parametrize(
    ("cue", "check"),
    [
        (Random, "repeatability"),
        (Scribbles, "read_only_arrays"),
        (Batchwise, "batch_equals_single"),
        (Backwards, "same_person_above_others"),
    ],
)
def test_a_faulty_cue_fails_the_check_of_that_name(cue, check):
    output = reid("plugins", "check", "faulty", host=host_with(faulty=cue), status=1).stdout
    [line] = (each for each in output.splitlines() if check in each)
    assert not line.endswith("ok")


@pytest.mark.parametrize("name", ["../up", "clothing", "9lives"])
def test_new_refuses_a_bad_name(name):
    reid("plugins", "new", name, status=2)
    assert not list(Path().iterdir())


def test_a_new_package_installs_passes_its_tests_and_joins_the_fusion(people):
    reid("plugins", "new", "shoe-colour")
    source = Path("shoe-colour/reid_cue_shoe_colour.py").read_text()
    assert len(source.splitlines()) <= 20
    # A new environment that borrows this one's packages, since tests have no network.
    venv.create("env")
    paths = sysconfig.get_paths(scheme="venv", vars={"base": os.path.abspath("env")})
    lines = [f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages()]
    Path(paths["purelib"], "borrowed.pth").write_text("".join(lines))
    python = os.path.join(paths["scripts"], "python")

    def run(*arguments, python=python):
        done = subprocess.run([python, "-m", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    offline = "--no-index", "--no-deps", "--no-build-isolation"
    run("pip", "--python", python, "install", *offline, "./shoe-colour", python=sys.executable)
    assert "9 passed" in run("pytest", "shoe-colour/tests", "-p", "no:cacheprovider")
    run("reid_plugins", "enroll", "people")
    match = json.loads(run("reid_plugins", "identify", "people/person-4/0.png", "--json"))
    assert match["identity"] == "person-4"
    assert match["candidates"][0]["cues"]["shoe-colour"]["evidence"] > 0
