"""Reads `np.savez(file, depth=…, times=…, lens=…)`.

`depth` is frames × rows × columns in millimetres, `times` is in seconds, and `lens` is fx, fy, cx
and cy. The depth detector finds the floor and the people.
"""

from collections.abc import Iterator

import numpy as np

from reid_plugins import (
    Frame,
    InputError,
    Intrinsics,
    ReadOptions,
    Rig,
    Sensor,
    SensorSpec,
    hookimpl,
)


class Npz(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        with np.load(source) as file:
            if missing := {"depth", "times", "lens"} - set(file):
                raise InputError(f"it holds no array called '{min(missing)}'")
            depth, times, (fx, fy, cx, cy) = file["depth"], file["times"], file["lens"].tolist()
        rig = Rig(Intrinsics(depth.shape[2], depth.shape[1], fx, fy, cx, cy))
        for time, millimetres in zip(times.tolist(), depth, strict=True):
            yield Frame(time=time, depth=millimetres.astype(np.float32) / 1000, rig=rig)


@hookimpl
def register_sensors() -> list[SensorSpec]:
    return [SensorSpec("npz", Npz, "depth frames in a NumPy archive", suffixes=(".npz",))]
