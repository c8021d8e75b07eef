"""Checks the names of people and cameras, and makes anonymous ids."""

import re
import unicodedata

from ..contracts.errors import InputError

_LONGEST_NAME = 200
# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = str.maketrans("øłđħ\u0131", "oldhi")


def clean_name(name: str, what: str = "name") -> str:
    """Check a name, and normalise it: macOS spells accents in file names apart from letters."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"a {what} must have 1 to {_LONGEST_NAME} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"{name!a}: a {what} must be valid text with no control characters")
    return name


def anonymous_name(digest: str) -> str:
    return f"anonymous-{digest[:10]}"


def is_anonymous_name(name: str) -> bool:
    return bool(re.fullmatch("anonymous-[0-9a-f]{10}", name))


def folded(name: str) -> str:
    """A name without its case and accents, as a search takes it."""
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN_LETTERS))
    return "".join(each for each in letters if not unicodedata.combining(each))
