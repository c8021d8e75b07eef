"""RGB-D with no body tracker: the heights of real people."""

import re
from collections import defaultdict

import numpy as np

from common import find, show
from reid_anthropometry import measure
from reid_anthropometry.skeletal import BONES
from reid_plugins import InputError, Intrinsics, Rgbd, read_image

# The set has no calibration; this is the first Kinect's nominal one, for registered images.
LENS = Intrinsics(640, 480, 525, 525, 319.5, 239.5)


def stills():
    """Each with its listed height, and which of its people that is if there are two."""
    folder = find("uc3m") / "data" / "images"
    listed = re.findall(r"(\w+/\S+) (1\.\d+) (\d)", (folder / "depth_bench.txt").read_text())
    for name, height, person in listed:
        scale = (folder / f"{name}_depth_params.yaml").read_text()
        alpha, beta = map(float, re.findall(r"(?:alpha|beta): (\S+)", scale))
        levels = read_image(folder / f"{name}_depth.png")[..., 0]
        depth = np.where(levels > 0, (levels - beta) / alpha, 0)
        body = person if sum(each[0] == name for each in listed) > 1 else None
        yield depth, read_image(folder / f"{name}_rgb.png"), float(height), body


def heights() -> None:
    """UC3M's stills: measured / of those, within the stated 95% interval"""
    for label, has_colour in (("colour and depth", True), ("depth alone", False)):
        found, count, bones = [], 0, defaultdict(list)
        for depth, colour, height, body in stills():
            count += 1
            try:
                own = measure(Rgbd(depth, LENS, colour if has_colour else None), body=body)
            except InputError:
                continue
            if "height" in own:
                found.append((abs(own["height"].value - height), own["height"].error))
                for name in own.keys() & BONES if height == 1.52 else ():
                    bones[name].append((own[name].value, own[name].error))
        misses, errors = np.transpose(found)
        shares = len(found) / count, np.mean(misses < 1.96 * errors)
        show(label, *shares, median_cm=100 * np.median(misses), stated=100 * np.median(errors))
        if bones:
            gaps = [(abs(v - np.median(v)), e) for v, e in map(np.transpose, bones.values())]
            misses, errors = np.hstack(gaps)
            label = "  one woman's lifted bones, against their median"
            show(label, np.mean(misses < 1.96 * errors), median_cm=100 * np.median(misses))


PARTS = (heights,)
