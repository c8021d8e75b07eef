"""The package that `reid plugins new` writes."""

import re
from collections.abc import Container
from pathlib import Path

from ..errors import ConfigError

_PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "reid-cue-{slug}"
version = "0.1.0"
description = "The {name} cue for reid-plugins"
requires-python = ">=3.11"
dependencies = ["reid-plugins", "numpy"]

[project.entry-points.reid_plugins]
{name} = "{module}"

[tool.hatch.build.targets.wheel]
include = ["{module}.py"]
"""

_CUE = """\
import numpy as np
from reid_plugins import Cue, CueSpec, Template, hookimpl


class {title}(Cue):
    needs = ("crops",)

    def describe(self, observations):
        return [Template(self.torso_colours(each.crops[0])) for each in observations]

    def torso_colours(self, crop):  # RGB, uint8: put your own idea here
        rows, columns = crop.shape[:2]
        torso = crop[rows // 5 : rows // 2 + 1, columns // 4 : 3 * columns // 4 + 1]
        counts, _ = np.histogramdd(torso.reshape(-1, 3), bins=4, range=[(0, 256)] * 3)
        return np.sqrt(counts.ravel() / counts.sum())


@hookimpl
def register_cues():
    return [CueSpec("{name}", {title}, "the colours of the torso")]
"""

_TEST = """\
import numpy as np
import pytest
from reid_plugins import Observation, Templates
from reid_plugins.testing import CHECKS, check_cue

from {module} import {title}


@pytest.mark.parametrize("check", CHECKS)
def test_conforms(check):
    check_cue("{name}", check)


def test_two_reds_are_closer_than_red_and_blue():
    cue = {title}()
    colours = [(200, 20, 20), (220, 30, 10), (20, 20, 200)]
    crops = [np.full((128, 64, 3), colour, np.uint8) for colour in colours]
    templates = Templates(cue.describe([Observation(crops=[crop]) for crop in crops]))
    scores = cue.compare(templates, templates)
    assert scores[0, 1] > scores[0, 2]
"""

_README = """\
# {name}

A cue for reid-plugins. Once installed, it runs beside the others.

```sh
pip install -e . pytest
pytest
reid plugins check {name}
```
"""


def write_package(name: str, parent: Path, taken: Container[str]) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 60:
        raise ConfigError(f"'{name}': a cue's name is letters and digits, joined by - or _")
    folder = parent / name
    if name in taken or folder.exists():
        raise ConfigError(
            f"{folder} already exists" if folder.exists() else f"'{name}' is already a cue"
        )
    words = re.split("[-_]", name.lower())
    module = "_".join(("reid_cue", *words))
    title = "".join(word.title() for word in words) + "Cue"
    files = {
        "pyproject.toml": _PROJECT,
        f"{module}.py": _CUE,
        f"tests/test_{module}.py": _TEST,
        "README.md": _README,
    }
    (folder / "tests").mkdir(parents=True)
    for file, text in files.items():
        filled = text.format(name=name, slug="-".join(words), module=module, title=title)
        (folder / file).write_text(filled, encoding="utf-8")
    return folder
