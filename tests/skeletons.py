"""A walker's true joints, as a Kinect v1 would give them."""

import numpy as np

from reid_simulator.walker import Walker

V1 = {"HipCenter": "pelvis", "Spine": "spine_navel", "ShoulderCenter": "neck", "Head": "head"} | {
    f"{joint}{side}": f"{joint}_{side}".lower()
    for limb in (("Shoulder", "Elbow", "Wrist", "Hand"), ("Hip", "Knee", "Ankle", "Foot"))
    for side in ("Left", "Right")
    for joint in limb
}
WALKER = Walker.numbered(3)


def poses(walker=WALKER, frames=90):
    """Towards a Kinect v1 one metre up: y is up, and the walker's left is at negative x."""
    for frame in range(frames):
        strides = frame / 30 * walker.cadence / 2
        joints = walker.joints(2 * np.pi * strides)
        shift = np.array([0, -1, 5 - strides * walker.stride])
        yield frame / 30, {name: joints[ours] * (-1, 1, -1) + shift for name, ours in V1.items()}


def csv_text(change=lambda place: place, body="7", **options):
    return "time,body,joint,x,y,z\n" + "".join(
        f"{time:.4f},{body},{name},{','.join(f'{v:.4f}' for v in change(place))}\n"
        for time, joints in poses(**options)
        for name, place in joints.items()
    )
