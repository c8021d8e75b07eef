"""Assembles the commands, ours and the plugins', and turns errors into messages."""

import atexit
import functools
import gc
import inspect
import logging
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from ..contracts.errors import ConfigError, ReidError, explain
from ..host.plugins import Host
from ..io.hints import Hints
from . import evaluating, gallery, matching, models, plugins, searching, serving, visits, watching
from .hints import hints_of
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


_OWN_COMMANDS: dict[str, Any] = {
    name: command
    for module in (
        matching,
        watching,
        searching,
        visits,
        evaluating,
        serving,
        gallery,
        plugins,
        models,
    )
    for name, command in module.COMMANDS.items()
}
_EPILOG = "`reid plugins list` also shows the commands of plugins that were installed separately."


def build_app(host: Host, words: Sequence[str] = ()) -> typer.Typer:
    """The application. If `words` start with a command, no other command's plugin is loaded."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
    app.callback(epilog=_EPILOG)(_root)
    names = list(dict.fromkeys([*_OWN_COMMANDS, *host.commands]))
    groups = {"": app}
    for name in [name for name in names if _starts(words, name)] or names:
        try:
            command = _with_common_options(
                _OWN_COMMANDS.get(name) or host.commands.load(name), host
            )
            if name not in _OWN_COMMANDS:
                # Typer refuses a parameter that it cannot parse only once it builds the command.
                (alone := typer.Typer(add_completion=False)).command()(command)
                typer.main.get_command(alone)
        except Exception as error:
            logging.getLogger(__name__).warning(
                "command '%s' cannot load: %s", name, explain(error)
            )
            continue
        group, _, leaf = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(no_args_is_help=True, help=_GROUPS.get(group))
            app.add_typer(groups[group], name=group)
        groups[group].command(leaf)(command)
    return app


def _starts(words: Sequence[str], command: str) -> bool:
    return command.split() == list(words[: len(command.split())])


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
    own = list(inspect.signature(function, eval_str=True).parameters.values())
    if not own or (first := own.pop(0)).annotation not in (Run, GalleryRun):
        raise ConfigError("it must take a Run as its first parameter")
    hinted = next((each.name for each in own if each.annotation is Hints), None)
    hints = list(inspect.signature(hints_of).parameters.values()) if hinted else []
    own = [each for each in own if each.name != hinted] + hints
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
            if hinted:
                values[hinted] = hints_of(**{each.name: values.pop(each.name) for each in hints})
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
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s", handlers=[_Notices()])
    build_app(_host_for(words := sys.argv[1:]), words)(prog_name="reid")


def _host_for(words: Sequence[str]) -> Host:
    """Help imports no third party's plugin, which may be slow or broken, unless it is about one."""
    if not words or words[-1] in ("--help", "--version"):
        host = Host(third_party=False)
        ours = {name.split()[0] for name in (*_OWN_COMMANDS, *host.commands)}
        if len(words) < 2 or words[0] in ours:
            return host
    return Host()
