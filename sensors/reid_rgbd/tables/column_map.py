"""Which column of a wide table holds what: as its header tells, or as `columns.yaml` says."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from reid_plugins import InputError, Options

from ..families import FAMILIES, joint_named

MAP_NAME = "columns.yaml"
FEWEST_COLUMNS = 18
"""Six joints. Fewer give next to no measures."""
METRES = {"m": 1, "cm": 0.01, "mm": 0.001}
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ticks": 1e-7, "ns": 1e-9}
_FOLDERS_UP = 3
_PART = "(?:cameraspace)?(?:pos|position|coord|coordinate)?"
_COLUMN_FORMS = (
    f"(?P<joint>.*?){_PART}(?P<part>[xyz])(?:mm|cm|m)?",
    f"{_PART}(?P<part>[xyz])(?P<joint>.+)",
    "(?P<joint>.*?)(?P<part>c|conf|confidence(?:level)?|(?:tracking)?(?:state|status))",
)
_ROLES = {
    "time": ".*time.*|t|ms|seconds|ticks",
    "frame": "frame(?:id|idx|index|no|nr|num|number)?",
    "body": "(?:body|person|user|skeleton|tracking)(?:id|idx|index|no|number)?",
}
Column = int | str
"""Its number from 1, or its name in the header."""


class ColumnMap(Options):
    sensor: str | None = None
    unit: Literal["m", "cm", "mm"] | None = None
    time: Column | None = None
    time_unit: Literal["s", "ms", "us", "ticks", "ns"] | None = None
    frame: Column | None = None
    fps: float | None = Field(None, gt=0, le=1000)
    body: Column | None = None
    joints: dict[str, Column | list[Column]] = {}  # noqa: RUF012
    """By the SDK's name: the column of x, which y and z follow; or x, y, z and the confidence."""

    def over(self, guess: "ColumnMap") -> "ColumnMap":
        """This map, with the header's own account for whatever it leaves unsaid."""
        said = {name: getattr(self, name) for name in self.model_fields_set}
        return guess.model_copy(update=said | {"joints": guess.joints | self.joints})


def map_for(table: Path) -> Path | None:
    """Beside the table or a little above it, so that one map serves a whole data set."""
    places = (folder / MAP_NAME for folder in table.absolute().parents[:_FOLDERS_UP])
    return next((each for each in places if each.is_file()), None)


def guessed(header: Sequence[str]) -> ColumnMap:
    """A bare `Y` belongs to the joint before it, as in `Head X, Y, Z`."""
    names = [re.sub("[^a-z]", "", cell.lower().replace("µ", "u")) for cell in header]
    parts, joint = defaultdict[str, dict[str, list[Column]]](lambda: defaultdict(list)), None
    for number, name in enumerate(names, 1):
        forms = filter(None, (re.fullmatch(form, name) for form in _COLUMN_FORMS))
        known = ((joint_named(m["joint"]) if m["joint"] else joint, m["part"]) for m in forms)
        joint, part = next((each for each in known if each[0]), (None, ""))
        if joint:
            parts[joint][part if part in "xyz" else "c"].append(number)
    roles = {
        role: next((n for n, name in enumerate(names, 1) if re.fullmatch(form, name)), None)
        for role, form in _ROLES.items()
    }
    clock = names[roles["time"] - 1] if roles["time"] else ""
    unit = re.search("(?:^|time|timestamp)(?:in)?(ms|us|ns|ticks|s)(?:ec)?$", clock)
    joints = {
        # Of two columns with one name, nothing tells which is meant.
        joint: [*own["x"], *own["y"], *own["z"], *own["c"][:1]]
        for joint, own in parts.items()
        if all(len(own[axis]) == 1 for axis in "xyz")
    }
    # "Timestamps" names no unit.
    stated = unit[1] if unit and clock not in ("times", "timestamps") else None
    return ColumnMap.model_validate(roles | {"joints": joints, "time_unit": stated})


def number_of(column: Column, header: Sequence[str], width: int) -> int:
    """A column's place, from 0."""
    if isinstance(column, int) and 1 <= column <= width:
        return column - 1
    if isinstance(column, int) or header.count(column) != 1:
        raise InputError(f"{MAP_NAME} names the column '{column}', but there is not just one such")
    return header.index(column)


def x_columns(header: Sequence[str]) -> list[int]:
    """The numbers of those that look like the x of something."""
    return [n for n, cell in enumerate(header, 1) if re.search(r"(?i)(^|[^a-z])x([^a-z]|$)", cell)]


def to_fill_in(guess: ColumnMap, header: Sequence[str], width: int) -> str:
    """A map to start from, with the joints in the order of the SDK that has about as many."""
    named = x_columns(header)
    count = len(named) or width // 3
    family = min(FAMILIES.values(), key=lambda each: abs(len(each.joints) - count))
    starts = named or range(max(1, width - 3 * len(family.joints) + 1), width - 1, 3)
    clock = f"time: {guess.time}" if guess.time else f"frame: {guess.frame or 'null'}"
    joints = ", ".join(f"{n}: {at}" for n, at in zip(family.sdk_names, starts, strict=False))
    return (
        f"Correct this guess, and save it as {MAP_NAME} beside the table:\n"
        f"sensor: {family.name}  # one of {', '.join(FAMILIES)}\n"
        f"{clock}  # the column of the time, or of the frame's number; columns count from 1\n"
        f"joints: {{{joints}}}  # the column of each joint's x, which y and z follow"
    )
