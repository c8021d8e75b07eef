"""The other end of `body_tracker`: depth and infrared images in, a line of joints out."""

import ctypes
import json
import os
import sys

from .sdk import find_library

_WIDTH, _HEIGHT = 640, 576


def main() -> None:
    # The SDK prints to standard output, which must carry the answers alone.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    import pykinect_azure as sdk
    from pykinect_azure.k4a import _k4a as k4a

    requests = sys.stdin.buffer
    # Left to itself, the binding looks only where Microsoft's installers put these.
    sdk.pykinect.init_k4a(find_library("k4a"))
    sdk.pykinect.init_k4abt(find_library("k4abt"))
    raw, calibration = json.loads(requests.readline()).encode() + b"\0", k4a.k4a_calibration_t()
    modes = sdk.K4A_DEPTH_MODE_NFOV_UNBINNED, sdk.K4A_COLOR_RESOLUTION_720P
    k4a.VERIFY(k4a.k4a_calibration_get_from_raw(raw, len(raw), *modes, calibration), "calibration")
    tracker = sdk.start_body_tracker(calibration=sdk.Calibration(calibration))
    while line := requests.readline():
        capture = k4a.k4a_capture_t()
        k4a.VERIFY(k4a.k4a_capture_create(capture), "capture")
        for kind, attach in (
            (sdk.K4A_IMAGE_FORMAT_DEPTH16, k4a.k4a_capture_set_depth_image),
            (sdk.K4A_IMAGE_FORMAT_IR16, k4a.k4a_capture_set_ir_image),
        ):
            image = sdk.Image.create(kind, _WIDTH, _HEIGHT, 2 * _WIDTH)
            pixels = requests.read(2 * _WIDTH * _HEIGHT)
            ctypes.memmove(image.buffer_pointer, pixels, len(pixels))
            k4a.k4a_image_set_device_timestamp_usec(image.handle(), int(line))
            attach(capture, image.handle())
        tracker.enqueue_capture(capture)
        k4a.k4a_capture_release(capture)
        frame = tracker.pop_result()
        bodies = {
            frame.get_body_id(index): [
                [*joint.position.v, joint.confidence_level]
                for joint in frame.get_body_skeleton(index).joints
            ]
            for index in range(frame.get_num_bodies())
        }
        print(json.dumps(bodies), file=answers, flush=True)


if __name__ == "__main__":
    main()
