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
    """Escape what a terminal would obey, since file names can hold anything."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@dataclass
class Run:
    """The first parameter of a command function: the common options, and ways to report."""

    host: Host
    """The loaded plugins."""
    config_file: Path | None
    """The value of `--config`."""
    preset: str | None
    """The value of `--preset`."""
    as_json: bool
    """Whether `--json` was given."""
    failures: int = 0
    """How many inputs have failed. Any makes the exit status 1."""

    @property
    def config(self) -> "reid.Config":
        """The config that the options ask for."""
        from ..host.config import load_config

        return load_config(self.config_file, self.preset)

    @property
    def has_reader(self) -> bool:
        """False once standard output is closed, as by `head`: work that only prints may stop."""
        return is_read(sys.stdout)

    def notice(self, text: str) -> None:
        """Print a line on standard error."""
        print(printable(text), file=sys.stderr)

    def failed(self, error: ReidError) -> None:
        """Report that one input failed. The command goes on, and ends with status 1."""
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
        """Ask the user, unless `yes`, and abort if they decline."""
        if not yes:
            typer.confirm(printable(question), abort=True, err=True)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Give a callback that draws a progress bar, if standard error is a terminal."""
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
        """A Ray cluster for the options `--workers` and `--ray`, or None without them."""
        if not (workers or ray):
            return nullcontext()

        return reid.Cluster(workers, address=ray)

    def track(self, steps: range, label: str) -> Iterable[int]:
        """Go through a range with a progress bar."""
        with self.progress(label) as advance:
            for step in steps:
                advance(step, steps.stop)
                yield step


@dataclass
class GalleryRun(Run):
    """A `Run` for commands on a gallery. It adds the option `-g`."""

    location: str = ""
    """The value of `-g`."""

    def gallery(self, create: bool = False) -> "reid.Gallery":
        """Open the gallery with its cues."""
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
        """Open the gallery without loading any cue, which is quicker."""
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
