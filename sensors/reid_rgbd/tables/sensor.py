"""The sensor `skeleton-csv`, which reads either kind of table."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from reid_plugins import Frame, ReadOptions, Sensor, iter_rows

from ..families import Family
from ..text import head_of
from .column_map import FEWEST_COLUMNS, MAP_NAME, map_for
from .long import Moments, read_long
from .wide import read_wide

_HEAD_ROWS = 20
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800


class SkeletonCsv(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        if path.name == MAP_NAME:
            beside = (self.claim(each) for each in sorted(path.parent.glob("*.[ctCT][sxSX]?")))
            return next(filter(None, beside), [])
        if path.suffix.lower() in (".csv", ".tsv") or _is_wide_text(path):
            return [path, *filter(None, [map_for(path)])]
        return []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        family, moments = read_skeletons(Path(source), options)
        first = next(iter(moments))
        started = first if _YEAR_2000 < first < _YEAR_2100 else None
        floor = family.floor(options.floor)
        for time, bodies in moments.items():
            yield Frame(time=time, bodies=bodies, floor=floor, started=started)


def read_skeletons(path: Path, options: ReadOptions) -> tuple[Family, Moments]:
    rows = iter_rows(path)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    names_joints = any(cell.strip().lower() == "joint" for _, row in head for cell in row)
    if any(len(row) >= FEWEST_COLUMNS for _, row in head) and not names_joints:
        return read_wide(path, head, rows, options)
    del rows  # It holds the whole text.
    return read_long(path, options)


def _is_wide_text(path: Path) -> bool:
    lines = head_of(path, 16384).splitlines() if path.suffix.lower() == ".txt" else []
    return any(len(re.findall(rb"\d[.,]\d+", line)) >= FEWEST_COLUMNS for line in lines)
