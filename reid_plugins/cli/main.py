"""Assembles the commands, ours and the plugins', and turns errors into messages."""

import atexit
import functools
import gc
import inspect
import logging
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import ConfigError, ReidError, explain
from ..host import Host
from . import evaluating, gallery, matching, models, plugins, serving, watching
from .run import GalleryRun, Run, printable
from .streams import forgiving

_COMMON = {
    "location": (
        Annotated[
            str,
            typer.Option(
                "--gallery",
                "-g",
                envvar="REID_GALLERY",
                help="The gallery: a file, or a postgresql:// address.",
            ),
        ],
        "gallery.db",
    ),
    "config_file": (
        Annotated[
            Path | None, typer.Option("--config", envvar="REID_CONFIG", help="A YAML config.")
        ],
        None,
    ),
    "preset": (Annotated[str | None, typer.Option(help="A named preset, such as classic.")], None),
    "as_json": (Annotated[bool, typer.Option("--json", help="Print JSON alone.")], False),
}
_GROUPS = {
    "gallery": "Manage the people in a gallery.",
    "models": "List and download other makers' models.",
    "tokens": "Manage who may use `reid serve`.",
    "plugins": "List, make and check plugins.",
}


def build_app(host: Host) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
    app.callback()(_root)
    commands: dict[str, Any] = {
        **matching.COMMANDS,
        **watching.COMMANDS,
        **evaluating.COMMANDS,
        **serving.COMMANDS,
        **gallery.COMMANDS,
        **plugins.COMMANDS,
        **models.COMMANDS,
    }
    groups = {"": app}
    for name in [*commands, *(name for name in host.commands if name not in commands)]:
        try:
            command = _with_common_options(commands.get(name) or host.commands.load(name), host)
        except ConfigError as error:
            logging.getLogger(__name__).warning("%s", error)
            continue
        group, _, leaf = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(no_args_is_help=True, help=_GROUPS.get(group))
            app.add_typer(groups[group], name=group)
        groups[group].command(leaf)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("reid-plugins"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Recognise a person seen before, across cameras."""


def _with_common_options(function: Callable[..., None], host: Host) -> Callable[..., None]:
    first, *own = inspect.signature(function, eval_str=True).parameters.values() or [None]
    if first is None or first.annotation not in (Run, GalleryRun):
        raise ConfigError(f"command '{function.__name__}' must take a Run as its first parameter")
    common = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )
        for name, (annotation, default) in _COMMON.items()
        if name != "location" or first.annotation is GalleryRun
    ]

    @functools.wraps(function)
    def command(**values: Any) -> None:
        run = first.annotation(host, **{each.name: values.pop(each.name) for each in common})
        try:
            if run.config_file:
                run.config  # noqa: B018 - a broken file is an error even where it is not needed
            function(run, **values)
        except (ReidError, OSError, MemoryError) as error:
            file = getattr(error, "filename", None)
            run.notice(f"error: {f'{file}: ' if file else ''}{explain(error)}")
            raise typer.Exit(2 if isinstance(error, ConfigError) else 1) from None
        if run.failures:
            raise typer.Exit(1)

    command.__signature__ = inspect.Signature([*own, *common])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in (*own, *common)}
    return command


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar swaps the stream.
        print(printable(f"notice: {self.format(record)}"), file=sys.stderr)


def main() -> None:
    sys.stdout, sys.stderr = forgiving(sys.stdout), forgiving(sys.stderr)
    # Imports and bulk work make many objects and hardly any cycles.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s", handlers=[_Notices()])
    build_app(Host())(prog_name="reid")
