"""Inputs at and past their limits, each read by a command that may take 3 GB."""

import contextlib
import itertools
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

from common import REID, show
from reid_simulator.walker import Walker

_CAP, _TEXT_BYTES = 3 * 2**30, 198_000_000


def _write_rows(name: str, header: str, rows) -> None:
    with open(name, "w") as file:
        size = file.write(header)
        while size < _TEXT_BYTES:
            size += file.write("".join(itertools.islice(rows, 3200)))


def _write_inputs() -> None:
    for name, side in (("at.png", 8000), ("past.png", 20000)):
        ramp = PIL.Image.linear_gradient("L").resize((side, side))
        (ramp.convert("RGBA") if name == "at.png" else ramp).save(name, compress_level=1)
    pose = [
        f"{name},{x:.4f},{1 - y:.4f},{z + 3:.4f}\n"
        for name, (x, y, z) in Walker.numbered(1).joints(0).items()
    ]
    joints = (f"{n / 30:.4f},1,{each}" for n in itertools.count() for each in pose)
    _write_rows("joints.csv", "time,body,joint,x,y,z\n", joints)
    rng = np.random.default_rng(0)
    scores = (
        f"probe-{n}.jpg,person-{m},voice,{score:.6f}\n"
        for n in itertools.count()
        for m, score in enumerate(rng.normal(size=1000))
    )
    _write_rows("scores.csv", "probe,candidate,cue,score\n", scores)
    boxes = (
        f"{n // 20 + 1},-1,{n % 20 * 30}.25,{n % 97}.5,24.75,60.5,0.9,-1,-1,-1\n"
        for n in itertools.count()
    )
    _write_rows("boxes.txt", "", boxes)
    Path("frames").mkdir()
    PIL.Image.linear_gradient("L").resize((768, 576)).save("frames/1.png")
    with open("past.csv", "wb") as file:
        file.truncate(10**10)
    aliases = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    Path("aliases.yaml").write_text(
        f"a0: &a0 [x]\n{''.join(aliases)}cues: {{clothing: {{features: *a12}}}}"
    )


def memory() -> None:
    """exit status, seconds and peak MB"""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (_CAP, _CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (90, 90))

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # In a process of its own, since a child's peak starts at its parent's.
        if not (child := os.fork()):
            _write_inputs()
            os._exit(0)
        os.waitpid(child, 0)
        for line in (
            "describe at.png",
            "measure joints.csv",
            "fuse scores.csv --top 1",
            "watch frames --detector mot:boxes.txt",
            "describe past.png",
            "fuse past.csv",
            "describe at.png --config aliases.yaml",
        ):
            began, pipes = (
                time.perf_counter(),
                {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE},
            )
            with subprocess.Popen([*REID, *line.split()], preexec_fn=cap, **pipes) as process:
                said = process.stderr.read().decode()
                _, status, usage = os.wait4(process.pid, 0)
            took, status = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
            show(line, status=status, seconds=took, megabytes=usage.ru_maxrss / 1000)
            print(f"    {said.strip()[-160:]}" if said else "", end="\n" if said else "")


PARTS = (memory,)
