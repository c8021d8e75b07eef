"""Writes the references that come from the code: `python docs/generate.py`."""

import ast
import functools
import importlib
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import typer

import reid_plugins
from reid_body.network import JOINTS
from reid_plugins import Hints, Metric, ReadOptions
from reid_plugins.cli.main import build_app
from reid_plugins.contracts.hooks import Spec
from reid_plugins.storage.journal import Journal
from reid_plugins.storage.reviews import Reviews
from reid_plugins.storage.tokens import Tokens
from reid_rgbd.families import FAMILIES

MARK = "<!-- The rest is written by docs/generate.py. -->\n"
_HEAD = "\n| | Type | |\n|---|---|---|\n"
_COMMON = {"--config", "--preset", "--json", "--help"}
_COMPANIONS = {"gallery.reviews": Reviews, "gallery.tokens": Tokens, "gallery.journal": Journal}
# The first has a page of its own, and the others are for the host.
_NOT_LISTED = {"Config", "annotations", "crop_files", "assigned"}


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
    stub = Path(reid_plugins.__file__).with_suffix(".pyi").read_text("utf-8")
    for title, lines in re.findall(r"\n\n# (.*)((?:\nfrom .*)+)", stub):
        yield f"\n## {title}\n"
        rows = []
        for module, name in re.findall(r"from (\S+) import (\w+)", lines):
            value = getattr(reid_plugins, name)
            is_class = inspect.isclass(value) and value.__name__ == name
            if is_class and name not in _NOT_LISTED and list(_members(value)):
                yield from _class(name, value)
            elif inspect.isfunction(inspect.unwrap(value)):
                rows.append(_method(name, value, 0))
            elif is_class or inspect.ismodule(value):
                rows.append(_row(name, "", value.__doc__))
            else:
                own = importlib.import_module(module, "reid_plugins")
                rows.append(_row(name, "", _assignments(own)[name][1]))
            for each in _COMPANIONS.items() if name == "GalleryAdmin" else ():
                yield from _class(*each)
        yield from ["\n### Other names\n", _HEAD, *rows]
        yield from _joints() if "Skeleton" in lines else ()


def _joints() -> Iterator[str]:
    yield "\n### Joint names\n\n`_*` stands for `_left` and `_right`, the person's own.\n"
    yield "\n| Family | Joints |\n|---|---|\n"
    tables = {f"`{name}`": family.joints for name, family in FAMILIES.items()}
    for name, joints in (tables | {"2D `landmarks` of the annotator `body`": JOINTS}).items():
        paired = dict.fromkeys(re.sub("_(left|right)$", "_*", each) for each in joints)
        yield f"| {name} | {', '.join(f'`{each}`' for each in paired)} |\n"


def _class(name: str, class_: type) -> Iterator[str]:
    base = class_.__bases__[0].__name__
    also = f" It has all that `{base}` has." if base in ("GalleryAdmin", "Run") else ""
    yield f"\n### {name}\n\n{_checked(name, class_.__doc__)}{also}\n"
    yield from [_HEAD, *_members(class_)]


def _members(class_: type) -> Iterator[str]:
    """A row for each field, property and method. Those of `Spec` are shown in its subclasses."""
    for owner in (Spec, class_) if issubclass(class_, Spec) else (class_,):
        for name, (type_, text) in _assignments(owner).items():
            if not name.startswith("_") and name not in _NOT_LISTED and name != "model_config":
                shown = text or (_assignments(ReadOptions)[name][1] if owner is Hints else "")
                yield _row(name, type_, shown)
    # The reading half of `GalleryAdmin` is in a base class that has no public name.
    inherited = vars(class_.__base__) if class_ is reid_plugins.GalleryAdmin else {}
    for name, member in (inherited | vars(class_)).items():
        if not name.startswith("_") and class_.__module__.startswith("reid_plugins"):
            if isinstance(member, property | functools.cached_property):
                yield _row(name, "", member.__doc__)
            elif isinstance(member, FunctionType | classmethod | staticmethod):
                if not member.__doc__ and issubclass(class_, Metric):
                    continue
                yield _method(name, getattr(member, "__func__", member), 1)


def _assignments(owner: Any) -> dict[str, tuple[str, str]]:
    """The type and the docstring of each name that a class or a module assigns."""
    body = ast.parse(inspect.getsource(owner)).body
    body = body[0].body if inspect.isclass(owner) else body
    found = {}
    for node, after in itertools.pairwise([*body, None]):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            type_ = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            text = getattr(after.value, "value", "") if isinstance(after, ast.Expr) else ""
            found[ast.unparse(target)] = re.sub(r"^ClassVar\[(.*)\]$", r"\1", type_), text
    return found


def _method(name: str, function: Any, skipped: int) -> str:
    signature = inspect.signature(function)
    bare = [
        each.replace(
            annotation=each.empty, default=... if inspect.isroutine(each.default) else each.default
        )
        for each in list(signature.parameters.values())[skipped:]
    ]
    gives = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].returns
    gives = ast.unparse(gives).replace("'", "").replace("reid.", "")
    call = f"{name}{inspect.Signature(bare)}".replace("Ellipsis", "…")
    return _row(call, "" if gives == "None" else gives, function.__doc__)


def _row(name: str, type_: str, text: str | None) -> str:
    type_ = type_ and f"`{type_}`".replace("|", "or")
    return f"| `{name}` | {type_} | {_checked(name, text)} |\n"


def _checked(name: str, text: str | None) -> str:
    if not text:
        raise ValueError(f"{name} is public, and has no docstring")
    return " ".join(text.split())


def pages() -> dict[Path, str]:
    made = {}
    for name, part in (("commands.md", command_line), ("python.md", python_api)):
        path = Path(__file__).with_name(name)
        made[path] = path.read_text("utf-8").partition(MARK)[0] + MARK + "".join(part())
    return made


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
