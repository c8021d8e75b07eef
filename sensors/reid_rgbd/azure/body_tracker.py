"""Microsoft's body tracker, in a process of its own: its binding exits on any error."""

import importlib.util
import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reid_plugins import Body

from ..families import AZURE
from .calibration import calibration_text
from .sdk import find_library

log = logging.getLogger(__name__)
WORKER = [sys.executable, "-m", f"{__package__}.body_worker"]
# Its first answer waits for the network to load.
_FIRST_ANSWER_SECONDS, _ANSWER_SECONDS = 120, 10


def missing_for_skeletons() -> str | None:
    if not find_library("k4abt"):
        return "install Microsoft's Azure Kinect Body Tracking SDK (k4abt)"
    if not importlib.util.find_spec("pykinect_azure"):
        # Its dependencies would replace the headless OpenCV with one that needs a desktop.
        return "pip install --no-deps pykinect-azure"
    return None


class BodyTracker:
    def __init__(self, calibration: bytes) -> None:
        self._process = subprocess.Popen(WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._thread = ThreadPoolExecutor(1)
        self._greeting = json.dumps(calibration_text(calibration)).encode() + b"\n"

    def __call__(self, microseconds: int, depth: np.ndarray, ir: np.ndarray) -> list[Body] | None:
        """None once the tracker has failed; people are then found in the depth image alone."""
        if self._process.returncode is not None:
            return None
        patience = _FIRST_ANSWER_SECONDS if self._greeting else _ANSWER_SECONDS
        try:
            request = self._greeting + b"%d\n" % microseconds + depth.tobytes() + ir.tobytes()
            answer = json.loads(self._thread.submit(self._ask, request).result(patience))
        except (OSError, ValueError):
            log.warning("the body tracker stopped; going on without skeletons")
            self.close()
            return None
        self._greeting = b""
        joints = {id_: np.array(rows) for id_, rows in answer.items()}
        return [AZURE.body(id_, rows[:, :3] / 1000, rows[:, 3]) for id_, rows in joints.items()]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._thread.shutdown()

    def _ask(self, request: bytes) -> bytes:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        return self._process.stdout.readline()
