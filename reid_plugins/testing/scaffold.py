"""Writes the starting package of a new cue, for `reid plugins new`."""

import re
from collections.abc import Container
from pathlib import Path

from ..contracts.errors import ConfigError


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
        "pyproject.toml": "pyproject.toml",
        f"{module}.py": "cue.py",
        f"tests/test_{module}.py": "test_cue.py",
        "README.md": "README.md",
    }
    (folder / "tests").mkdir(parents=True)
    for file, template in files.items():
        text = (Path(__file__).with_name("new_package") / f"{template}.template").read_text("utf-8")
        filled = text.format(name=name, slug="-".join(words), module=module, title=title)
        (folder / file).write_text(filled, encoding="utf-8")
    return folder
