"""Writes the references that come from the code: `python docs/generate.py`."""

import inspect
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import reid_plugins
from reid_plugins.cli.main import build_app
from reid_plugins.storage.journal import Journal
from reid_plugins.storage.reviews import Reviews
from reid_plugins.storage.tokens import Tokens

MARK = "<!-- The rest is written by docs/generate.py. -->\n"
_COMMON = {"--config", "--preset", "--json", "--help"}
_CLASSES = {
    "Gallery": reid_plugins.Gallery,
    "gallery.reviews": Reviews,
    "gallery.tokens": Tokens,
    "gallery.journal": Journal,
    "Pipeline": reid_plugins.Pipeline,
}


def commands(group: Any, path: str = "reid") -> Iterator[tuple[str, Any]]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def command_line() -> Iterator[str]:
    for name, command in commands(typer.main.get_command(build_app(reid_plugins.Host()))):
        usage, rows = [name], []
        for each in command.params:
            flag = each.opts[0]
            if flag in _COMMON or getattr(each, "hidden", False):
                continue
            if flag == "--gallery":
                usage.append("[-g GALLERY]")
                continue
            if not flag.startswith("-"):
                flag = flag.upper() + ("…" if each.nargs == -1 else "")
                usage.append(flag if each.required else f"[{flag}]")
            default = getattr(each.default, "value", each.default)
            default = f" Default: `{default}`." if default and not each.required else ""
            if flag.startswith("-") or each.help:
                rows.append(f"| `{flag}` | {each.help or ''}{default} |\n")
        yield f"\n## {name}\n\n`{' '.join(usage)}`\n\n{inspect.cleandoc(command.help)}\n"
        yield from ["\n| | |\n|---|---|\n", *rows] if rows else ()


def python_api() -> Iterator[str]:
    for title, class_ in _CLASSES.items():
        yield f"\n## {title}\n\n| Method | Gives | |\n|---|---|---|\n"
        for name, method in inspect.getmembers(class_, inspect.isfunction):
            if not name.startswith("_"):
                yield _row(name, method)
    yield "\n## All public names\n\n| From | Names |\n|---|---|\n"
    stub = Path(reid_plugins.__file__).with_suffix(".pyi").read_text("utf-8")
    found = re.findall(r"from \.(\w*)\S* import (\w+)", stub)
    for module, names in itertools.groupby(found, lambda each: each[0] or each[1]):
        yield f"| {module} | {', '.join(f'`{name}`' for _, name in names)} |\n"


def _row(name: str, method: Any) -> str:
    signature = inspect.signature(method)
    bare = [
        each.replace(
            annotation=each.empty, default=... if inspect.isroutine(each.default) else each.default
        )
        for each in list(signature.parameters.values())[1:]
    ]
    call = f"{name}{inspect.Signature(bare)}".replace("Ellipsis", "…")
    gives = re.sub(r"\w+\.|~", "", inspect.formatannotation(signature.return_annotation))
    gives = "" if gives == "None" else f"`{gives}`".replace("|", "or")
    gives = re.sub(r"(?i)ndarray.*\]", "Image", gives)
    return f"| `{call}` | {gives} | {' '.join((method.__doc__ or '').split())} |\n"


def pages() -> dict[Path, str]:
    made = {}
    for name, part in (("commands.md", command_line), ("python.md", python_api)):
        path = Path(__file__).with_name(name)
        made[path] = path.read_text("utf-8").partition(MARK)[0] + MARK + "".join(part())
    return made


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
