"""Errors that a user can act on. The command line prints them without a traceback."""

import copy
import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self


class ReidError(Exception):
    """Base of every error that is the input's or the set-up's fault, not a bug."""

    def __init__(self, message: object = "", advice: str = "") -> None:
        super().__init__(message)
        self.advice = advice
        """What to do about it on the command line. The service leaves it out."""

    def __str__(self) -> str:
        return "; ".join(filter(None, (self.cause, self.advice)))

    @property
    def cause(self) -> str:
        """The message without the advice."""
        return super().__str__()

    def reworded(self, cause: str) -> Self:
        """A copy with another cause."""
        other = copy.copy(self)
        other.args = (cause,)
        return other


class InputError(ReidError, ValueError):
    """A file or array cannot be used."""


class ConfigError(ReidError, ValueError):
    """The configuration or an argument is wrong, or asks for what cannot load."""


class GalleryError(ReidError):
    """The gallery cannot be opened, read or changed as asked."""


class NotFoundError(GalleryError):
    """No such person, sighting or review."""


class StoreError(GalleryError):
    """The disk or the database server failed; a later try may go better."""


OnError = Callable[[InputError], None]
"""Hears of each input that fails, while the others go on."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for a name that does not exist, with the nearest one that does."""
    nearest = difflib.get_close_matches(str(name), sorted(valid), n=1, cutoff=0)
    hint = f"the nearest valid one is '{nearest[0]}'" if nearest else "there are none"
    return f"unknown {kind} '{name}': {hint}"


def explain(error: BaseException) -> str:
    """One line about an error, ours or a plugin's."""
    if isinstance(error, ReidError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"{type(error).__name__}: {error}"


def input_error(label: str, error: BaseException) -> InputError:
    """Turn any error into an `InputError` whose message starts with the input's label."""
    own = error if isinstance(error, InputError) else InputError(explain(error))
    return own.reworded(f"{label}: {own.cause.removeprefix(f'{label}: ')}")


def raise_error(error: InputError) -> None:
    raise error


@contextmanager
def reported_as(kind: type[ReidError], what: str) -> Iterator[None]:
    """Turn whatever a plugin raises inside into an error of ours, unless it is one already."""
    try:
        yield
    except ReidError:
        raise
    except (Exception, SystemExit) as error:
        raise kind(f"{what}: {explain(error)}") from error
