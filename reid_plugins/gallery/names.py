"""People's names, and finding people by them."""

import re
import unicodedata

import sqlalchemy as sa

from ..errors import InputError, NotFoundError, unknown_name
from .schema import people

_LONGEST_NAME, _NEIGHBOURS = 200, 1000


def clean_name(name: str, what: str = "name") -> str:
    """macOS spells accents in file names apart from their letters; both spellings are one name."""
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


def find(connection: sa.Connection, name: str) -> int | None:
    found: int | None = connection.scalar(sa.select(people.c.id).filter_by(name=name))
    return found


def id_of(connection: sa.Connection, name: str) -> int:
    if (found := find(connection, name := clean_name(name))) is not None:
        return found
    column = people.c.name
    sides = (column > name, column.asc()), (column < name, column.desc())
    queries = (sa.select(column).where(side).order_by(by).limit(_NEIGHBOURS) for side, by in sides)
    near = [each for query in queries for each in connection.scalars(query)]
    raise NotFoundError(unknown_name("person", name, near))
