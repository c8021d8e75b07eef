"""A live device: `kinect:` is the first one that is free, `kinect:SERIAL` that very one."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reid_plugins import Frame, InputError, ReadOptions, Sensor, diagnose_import, import_extra

from ..depth_images import in_metres
from ..families import AZURE
from .body_tracker import BodyTracker, missing_for_skeletons
from .calibration import parse_calibration
from .colour import decode_colour
from .sdk import SENSOR_SDK, no_device_advice

log = logging.getLogger(__name__)
_DEPTH_SIZE, _COLOUR_SIZE = (640, 576), (1280, 720)
_TIMEOUT_MS, _RECONNECTS, _LONGEST_PAUSE = 2000, 20, 5.0


class Device(Sensor):
    def frames(self, source: str, options: ReadOptions) -> Iterator[Frame]:
        k4a = import_extra("pyk4a", "kinect", SENSOR_SDK)
        device = _started(k4a, source.partition(":")[2].strip("/"))
        serial, raw = device.serial, _raw_calibration(device)
        calibration = parse_calibration(raw, _DEPTH_SIZE, _COLOUR_SIZE)
        tracker = None if missing_for_skeletons() else BodyTracker(raw)
        # A device's clock starts again when it reconnects; the frames' clock must not.
        began, started, shift = time.monotonic(), time.time(), None
        acceleration, failures = np.zeros(3), 0
        try:
            while True:
                try:
                    capture = device.get_capture(_TIMEOUT_MS)
                    acceleration = _latest_acceleration(k4a, device, acceleration)
                except k4a.K4AException:
                    log.warning("%s: the device stopped answering; reconnecting", source)
                    _release(device)
                    device, failures = _reconnected(k4a, serial, failures)
                    shift = None
                    continue
                if capture.depth is None or (tracker and capture.ir is None):
                    continue
                failures, microseconds = 0, capture.depth_timestamp_usec
                shift = time.monotonic() - began - microseconds / 1e6 if shift is None else shift
                colour = None if capture.color is None else capture.color.tobytes()
                yield Frame(
                    time=microseconds / 1e6 + shift,
                    colour=functools.partial(decode_colour, colour, _COLOUR_SIZE)
                    if colour
                    else None,
                    depth=in_metres(capture.depth),
                    rig=calibration.rig,
                    bodies=tracker(microseconds, capture.depth, capture.ir) if tracker else None,
                    floor=AZURE.floor(options.floor),
                    up=calibration.up(acceleration),
                    started=started,
                )
        finally:
            _release(device)
            if tracker:
                tracker.close()

    def diagnose(self) -> Mapping[str, str | None]:
        found = {"pyk4a": diagnose_import("pyk4a", "kinect", SENSOR_SDK)}
        if not found["pyk4a"]:
            count = import_extra("pyk4a", "kinect").connected_device_count()
            found["a device"] = None if count else no_device_advice()
        missing = missing_for_skeletons()
        fix = missing and f"{missing}; without it, skeletons are lifted from colour and depth"
        return found | {"Microsoft's skeletons": fix}


def _raw_calibration(device: Any) -> bytes:
    try:
        return bytes(device.calibration_raw.encode())
    except UnicodeDecodeError as error:
        # pyk4a takes it for UTF-8, which the stray bytes in a Femto's need not be.
        return bytes(error.object)


def _started(k4a: Any, serial: str) -> Any:
    config = k4a.Config(
        k4a.ColorResolution.RES_720P, k4a.ImageFormat.COLOR_MJPG, k4a.DepthMode.NFOV_UNBINNED
    )
    others = []
    for index in range(k4a.connected_device_count()):
        device = k4a.PyK4A(config, index)
        try:
            device.open()
            if serial in ("", device.serial):
                device.start()
                return device
            others.append(device.serial)
        except k4a.K4AException:
            others.append("one that is in use or does not start")
        _release(device)
    raise InputError(
        f"no such device; found {', '.join(others)}"
        if others
        else f"no Azure Kinect is connected: {no_device_advice()}"
    )


def _reconnected(k4a: Any, serial: str, failures: int) -> tuple[Any, int]:
    for attempt in range(failures, _RECONNECTS):
        time.sleep(min(0.1 * 2**attempt, _LONGEST_PAUSE))
        with contextlib.suppress(InputError):
            return _started(k4a, serial), attempt + 1
    raise InputError(f"the device did not come back in {_RECONNECTS} tries")


def _latest_acceleration(k4a: Any, device: Any, before: np.ndarray) -> np.ndarray:
    samples: list[Any] = []
    with contextlib.suppress(k4a.K4ATimeoutException):
        while len(samples) < 4000 and (sample := device.get_imu_sample(0)):
            samples.append(sample["acc_sample"])
    return np.mean(samples, axis=0) if samples else before


def _release(device: Any) -> None:
    with contextlib.suppress(Exception):
        (device.stop if device.is_running else device.close)()
