"""Bags laid out as librealsense writes them, and a real one against Open3D's reader."""

import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from reid_plugins import Host, InputError, Reader, ReadOptions

TYPES = get_typestore(Stores.ROS1_NOETIC)
RGB = np.full((24, 32, 3), (200, 90, 40), np.uint8)
ENCODED = {
    "rgb8": RGB,
    "bgr8": RGB[..., ::-1],
    "rgba8": cv2.cvtColor(RGB, cv2.COLOR_RGB2RGBA),
    "bgra8": cv2.cvtColor(RGB, cv2.COLOR_RGB2BGRA),
    # By BT.601: Y 116, U 90, V 180.
    "YUYV": np.tile(np.uint8([[116, 90], [116, 180]]), (24, 16, 1)),
    "MJPEG": RGB,
}


def frames(source):
    return list(Reader(Host()).frames(str(source), ReadOptions()))


def image(time, encoding, pixels, tail=b""):
    head = struct.pack("<IIII1s", 0, int(time), round(time % 1 * 1e9), 1, b"0")
    head += struct.pack(f"<III{len(encoding)}sx", 24, 32, len(encoding), encoding.encode())
    return head + struct.pack("<II", pixels.nbytes // 24, pixels.nbytes) + pixels.tobytes() + tail


def write_bag(encoding="rgb8", rates=(30, 30), colour_clock=100, tail=b""):
    lens = struct.pack("<16xIII13sI", 24, 32, 13, b"Brown Conrady", 0)
    lens += struct.pack("<9d", 30, 0, 16, 0, 30, 12, 0, 0, 1) + bytes(21 * 8 + 25)
    messages = [(0, "sensor_0/option/Depth Units/value", struct.pack("<f", 0.00025))]
    for name, fps in zip(("sensor_0/Depth_0", "sensor_1/Color_0"), rates, strict=True):
        is_depth = "Depth" in name
        messages += [
            (0, f"{name}/info", struct.pack("<I", fps)),
            (0, f"{name}/info/camera_info", lens),
            (0, f"{name}/tf/0", struct.pack("<7d", 0 if is_depth else 0.015, 0, 0, 0, 0, 0, 1)),
        ]
        for time in np.arange(fps) / fps:
            depth = image(100 + time, "mono16", np.full((24, 32), 8000, "<u2"), tail)
            colour = image(colour_clock + time, encoding, ENCODED[encoding])
            messages.append((time, f"{name}/image/data", depth if is_depth else colour))
    with Writer(Path("a.bag")) as writer:
        # The reader goes by the topics, and never by the types that a bag declares.
        topics = {
            topic: writer.add_connection(
                f"/device_0/{topic}", "std_msgs/msg/Empty", typestore=TYPES
            )
            for topic in {topic for _, topic, _ in messages}
        }
        for time, topic, message in sorted(messages, key=lambda each: each[0]):
            writer.write(topics[topic], 1 + round(time * 1e9), message)
    return "a.bag"


@pytest.mark.parametrize("encoding", [each for each in ENCODED if each != "MJPEG"])
def test_each_colour_format_comes_as_rgb(encoding):
    frame = frames(write_bag(encoding))[0]
    np.testing.assert_allclose(frame.colour(), RGB, atol=3)
    np.testing.assert_allclose(frame.depth, 2, rtol=1e-6)
    assert frame.rig.depth_to_colour[0, 3] == 0.015


@pytest.mark.parametrize(
    ("rates", "colour_clock"), [((30, 15), 100), ((6, 30), 100), ((30, 30), 9e8)]
)
def test_streams_at_two_rates_or_on_two_clocks_are_paired(rates, colour_clock):
    found = frames(write_bag(rates=rates, colour_clock=colour_clock))
    np.testing.assert_allclose([each.time for each in found], 100 + np.arange(rates[0]) / rates[0])
    assert sum(each.colour is not None for each in found) >= min(rates)


def test_a_depth_unit_in_the_image_itself_counts():
    np.testing.assert_allclose(frames(write_bag(tail=struct.pack("<f", 1e-4)))[0].depth, 0.8, 1e-6)


def test_what_cannot_be_read_is_named():
    with pytest.raises(InputError, match="colour is mjpeg"):
        frames(write_bag("MJPEG"))
    Path("cut.bag").write_bytes(Path("a.bag").read_bytes()[:9000])
    with pytest.raises(InputError, match="damaged, or was not closed"):
        frames("cut.bag")


def test_a_real_bag_agrees_with_open3d(data):
    path = data("realsense") / "single_depth_color_640x480.bag"
    first, frame = frames(path)
    reader = pytest.importorskip("open3d").t.io.RSBagReader()
    reader.open(str(path))
    theirs = reader.next_frame()
    reader.close()
    np.testing.assert_array_equal(first.colour(), np.array(theirs.color))
    # Open3D has moved the second depth image into the colour camera.
    points = (frame.rig.depth.rays() * frame.depth[..., None])[frame.depth > 0]
    pixels = frame.rig.colour_pixels(points).round().astype(int)
    inside = ((pixels >= 0) & (pixels < (640, 480))).all(axis=1)
    aligned = np.array(theirs.depth)[pixels[inside, 1], pixels[inside, 0], 0] / 1000
    assert np.mean(abs(aligned - points[inside, 2]) < 0.02) > 0.99
