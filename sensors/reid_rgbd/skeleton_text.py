"""The text formats of KGBD and NTU RGB+D. Neither holds times; both were taken at 30 fps."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from reid_plugins import (
    Frame,
    InputError,
    ReadOptions,
    Sensor,
    batched,
    iter_rows,
    read_text,
    to_numbers,
)

from .families import KINECT_V1, KINECT_V2, key_of
from .text import head_of

log = logging.getLogger(__name__)
_FRAME_RATE, _PART = 30, 1000


class Kgbd(Sensor):
    def claim(self, path: Path) -> Sequence[Path]:
        return [path] if re.match(rb"[^a-z]*head[\"\s]*[;,\t]", head_of(path, 64)) else []

    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        for part, rows in enumerate(
            batched(iter_rows(Path(source)), _PART * len(KINECT_V1.joints))
        ):
            yield from self._frames_of(rows, part * _PART, source, options)

    def _frames_of(
        self, rows: list[tuple[int, list[str]]], first: int, source: str, options: ReadOptions
    ) -> Iterator[Frame]:
        count = len(KINECT_V1.joints)
        if extra := len(rows) % count:
            log.warning("%s: cut short; the last %d line(s) are left out", source, extra)
            del rows[-extra:]
        joints = {name: KINECT_V1.rows.get(key_of(name), -1) for name in {r[0] for _, r in rows}}
        order = np.array([joints[row[0]] if len(row) > 3 else -1 for _, row in rows]).reshape(
            -1, count
        )
        if (np.sort(order) != np.arange(count)).any():
            raise InputError("expected frames of the same 20 lines, each `Joint;x;y;z`")
        lines = [line for line, _ in rows]
        axes = [
            to_numbers(axis, [row[at] for _, row in rows], lines)
            for at, axis in enumerate("xyz", 1)
        ]
        places = np.column_stack(axes).reshape(-1, count, 3)
        positions = np.take_along_axis(places, np.argsort(order)[..., None], axis=1)
        floor = KINECT_V1.floor(options.floor)
        for number, pose in enumerate(positions, first):
            yield Frame(time=number / _FRAME_RATE, bodies=[KINECT_V1.body("1", pose)], floor=floor)


class Ntu(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        numbered = enumerate(read_text(Path(source)).splitlines(), 1)
        lines = ((number, line.split()) for number, line in numbered if line.strip())
        at, floor = 0, KINECT_V2.floor(options.floor)

        def fields(count: int) -> list[str]:
            nonlocal at
            at, found = next(lines, (0, []))
            if not at:
                raise EOFError
            if len(found) != count:
                raise EOFError if next(lines, None) is None else ValueError(f"{len(found)} fields")
            return found

        try:
            for number in range(int(fields(1)[0])):
                bodies = []
                for _ in range(int(fields(1)[0])):
                    id_, joints = fields(10)[0], int(fields(1)[0])
                    if joints != len(KINECT_V2.joints):
                        raise ValueError(f"{joints} joints, not 25")
                    rows = np.array([fields(12) for _ in range(joints)], float)
                    bodies.append(KINECT_V2.body(id_, rows[:, :3], rows[:, 11]))
                yield Frame(time=number / _FRAME_RATE, bodies=bodies, floor=floor)
        except EOFError:
            log.warning("%s: cut short; the frames before the cut are used", source)
        except ValueError as error:
            raise InputError(f"line {at} is not as in an NTU skeleton file: {error}") from None
