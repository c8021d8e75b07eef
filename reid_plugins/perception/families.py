"""Checks the names of skeleton families, since two spellings of one would never be compared."""

import difflib
import re
from collections.abc import Mapping, Sequence

from ..contracts.errors import ConfigError, InputError, unknown_name


class SkeletonFamilies:
    """The families that sensors have registered, each with its other names."""

    def __init__(self, families: Mapping[str, Sequence[str]]) -> None:
        self._by_key = {_key(each): name for name, own in families.items() for each in (name, *own)}
        self._valid = set(families)

    def named(self, given: str | None) -> str | None:
        """The family that the option `sensor` means, however it is spelt."""
        if given is not None and _key(given) not in self._by_key:
            raise ConfigError(unknown_name("sensor family", given, self._by_key.values()))
        return given and self._by_key[_key(given)]

    def check(self, family: str) -> None:
        """Refuse a skeleton's family that is nearly a registered one. Any other is a new family."""
        if family in self._valid:
            return
        if near := difflib.get_close_matches(_key(family), self._by_key, 1, 0.8):
            raise InputError(
                f"unknown sensor family '{family}': write '{self._by_key[near[0]]}', "
                "or register it in a SensorSpec's `families`"
            )
        self._valid.add(family)


def _key(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())
