"""What every command shares: the common options, output, progress and exit status."""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

import reid_plugins as reid

from ..contracts.errors import ReidError
from ..host.plugins import Host
from .streams import is_read

if TYPE_CHECKING:
    pass


def printable(text: str) -> str:
    """File names can hold anything, including what a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@dataclass
class Run:
    """The first parameter of a command function."""

    host: Host
    config_file: Path | None
    preset: str | None
    as_json: bool
    failures: int = 0

    @property
    def config(self) -> "reid.Config":
        from ..host.config import load_config

        return load_config(self.config_file, self.preset)

    @property
    def has_reader(self) -> bool:
        """False once standard output is closed, as by `head`: work that only prints may stop."""
        return is_read(sys.stdout)

    def notice(self, text: str) -> None:
        print(printable(text), file=sys.stderr)

    def failed(self, error: ReidError) -> None:
        """One input failed; the command goes on, and ends with status 1."""
        self.failures += 1
        self.notice(f"error: {error}")

    def result(self, data: object, text: str = "", table: Sequence[Sequence[object]] = ()) -> None:
        """Print `data` under --json, else the text and the table, whose first row is its head."""
        if self.as_json:
            print(json.dumps(data, allow_nan=False), flush=True)
            return
        if text:
            print(printable(text))
        if len(table) > 1:
            _print_table(table)
        sys.stdout.flush()

    def confirm(self, question: str, yes: bool) -> None:
        if not yes:
            typer.confirm(printable(question), abort=True, err=True)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """A bar on a terminal, and nothing elsewhere."""
        if not sys.stderr.isatty():
            yield lambda done, total: None
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        shares_terminal = sys.stdout.isatty()
        with Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=shares_terminal
        ) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)

    def cluster(
        self, workers: int | None, ray: str | None
    ) -> "AbstractContextManager[reid.Cluster | None]":
        if not (workers or ray):
            return nullcontext()

        return reid.Cluster(workers, address=ray)

    def track(self, steps: range, label: str) -> Iterable[int]:
        with self.progress(label) as advance:
            for step in steps:
                advance(step, steps.stop)
                yield step


@dataclass
class GalleryRun(Run):
    """As the first parameter, it also gives a command the option -g."""

    location: str = ""

    def gallery(self, create: bool = False) -> "reid.Gallery":

        with ExitStack() as stack:
            # Most galleries need no upgrade, and so no bar.
            bar = functools.cache(lambda: stack.enter_context(self.progress("Upgrading")))
            return reid.Gallery(
                self.location,
                self.config,
                host=self.host,
                create=create,
                progress=lambda done, total: bar()(done, total),
            )

    def admin(self, create: bool = False) -> "reid.GalleryAdmin":

        return reid.GalleryAdmin(self.location, create=create)


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["─" * width for width in widths])
    for row in cells:
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  " + "  ".join(padded).rstrip())
