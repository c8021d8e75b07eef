"""Where a person is in a depth image: grown from their skeleton, or found with none."""

from dataclasses import dataclass

import cv2
import numpy as np

from reid_plugins import Body, Floats, Intrinsics, Mask, at_a_jump, heights_over

Window = tuple[slice, slice]
_ABOVE_FLOOR, _FARTHEST = 0.03, 6.0
# Each bone, and how far from it the body and its clothes may reach, in metres.
_BONES = [("head", "neck", 0.2), ("neck", "spine", 0.33)] + [
    (first.replace("*", side), second.replace("*", side), reach)
    for side in ("_left", "_right")
    for first, second, reach in (
        ("spine", "hip*", 0.26),
        ("neck", "shoulder*", 0.14),
        ("shoulder*", "elbow*", 0.14),
        ("elbow*", "wrist*", 0.14),
        ("wrist*", "hand*", 0.16),
        ("hip*", "knee*", 0.2),
        ("knee*", "ankle*", 0.17),
        ("ankle*", "foot*", 0.16),
    )
]


@dataclass(frozen=True)
class Cutout:
    window: Window
    mask: Mask
    """Of the window, which it fills to every edge."""
    visible: float
    """The share of the person that nothing hides, and that lies in the image."""


def cutout_of(mask: Mask, window: Window, shape: tuple[int, ...], visible: float) -> Cutout | None:
    """`mask` covers `window` of an image of `shape`."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    if height < 8:
        return None
    top, left = window[0].start + y, window[1].start + x
    is_cut = min(top, left, shape[0] - top - height, shape[1] - left - width) <= 0
    return Cutout(
        (slice(top, top + height), slice(left, left + width)),
        mask[y : y + height, x : x + width].copy(),
        min(visible, 0.7) if is_cut else visible,
    )


def grow_from_skeleton(
    body: Body, depth: Floats, lens: Intrinsics, floor: Floats | None
) -> Cutout | None:
    """The surfaces near the bones, in the image and in depth, that the bones themselves lie on."""
    index = {name: row for row, name in enumerate(body.joints)}
    bones = [(index[a], index[b], r) for a, b, r in _BONES if a in index and b in index]
    ends = np.array([body.positions[[a, b]] for a, b, _ in bones]).reshape(-1, 2, 3)
    if bones and bones[0][0] == index.get("head"):
        ends[0, 0] += 0.5 * (ends[0, 0] - ends[0, 1])
    pixels = lens.project(ends)
    known = (abs(pixels) < 1e4).all(axis=(1, 2)) & (ends[..., 2] > 0.2).all(axis=1)
    if known.sum() < 3:
        return None
    pixels, distances = pixels[known], ends[known, :, 2]
    reaches = np.array([reach for *_, reach in bones])[known] * lens.fx / distances.min(axis=1)
    low = (pixels.min(axis=1) - reaches[:, None]).min(axis=0).clip(0).astype(int)
    high = (pixels.max(axis=1) + reaches[:, None]).max(axis=0).clip(0).astype(int)
    window = slice(low[1], high[1]), slice(low[0], high[0])
    seen = depth[window]
    if min(seen.shape) < 8:
        return None
    lines = (pixels - low).round().astype(int).tolist()

    def drawn(values: Floats, order: np.ndarray, widths: Floats) -> Floats:
        canvas = np.zeros(seen.shape, np.float32)
        for bone in order:
            cv2.line(canvas, *lines[bone], float(values[bone]), max(1, int(widths[bone])))  # type: ignore[call-overload]
        return canvas

    nearest, farthest = distances.min(axis=1), distances.max(axis=1)
    front = drawn(nearest, np.argsort(-nearest), 2 * reaches) - 0.33
    back = drawn(farthest + 0.14, np.argsort(farthest), 2 * reaches)
    core = drawn(nearest, np.argsort(-nearest), np.ones(len(lines)))
    near = (seen > front) & (seen < back) & (seen > 0)
    if floor is not None:
        near &= heights_over(floor, seen, lens.rays()[window]) > _ABOVE_FLOOR
    count, labels = cv2.connectedComponents((near & ~at_a_jump(seen)).view(np.uint8), None, 4)
    on_bone = core > 0
    is_body = np.bincount(labels[on_bone], minlength=count) >= 3
    is_body[0] = False
    grown = cv2.dilate(
        is_body.view(np.uint8).take(np.asarray(labels, np.int32)), np.ones((3, 3), np.uint8)
    )
    hidden = ((seen > 0) & (seen < front))[on_bone].sum() / max(1, on_bone.sum())
    inside = ((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=2).mean()
    return cutout_of(
        grown.view(bool) & near, window, depth.shape, (1 - 2 * hidden).clip(0) * inside
    )


def find_people(
    depth: Floats, lens: Intrinsics, floor: Floats | None, up: Floats | None
) -> list[Cutout]:
    """The surfaces of a person's height and breadth, with a head narrower than the shoulders."""
    step = max(1, depth.shape[1] // 300)
    small, rays = np.ascontiguousarray(depth[::step, ::step]), lens.rays()[::step, ::step]
    # Hair returns no depth, and would part a head from its body.
    nearest = cv2.erode(np.where(small > 0, small, np.float32(99)), np.ones((7, 1), np.uint8))
    small = np.where(small > 0, small, nearest)
    standing = (small > 0) & (small < _FARTHEST) & np.isfinite(rays[..., 0])
    if floor is not None:
        up = floor[:3]
        standing &= heights_over(floor, small, rays) > 2 * _ABOVE_FLOOR
    solid = (standing & ~at_a_jump(small)).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    found = []
    for label in np.flatnonzero(stats[1:, 4] > 150) + 1:
        x, y, width, height = stats[label, :4]
        box = np.s_[y : y + height, x : x + width]
        own = labels[box] == label
        points = rays[box][own] * small[box][own][:, None]
        areas = (points[:, 2] * step) ** 2 / (lens.fx * lens.fy)
        if not _is_person(points, areas, np.array([0, -1, 0]) if up is None else up, floor):
            continue
        # Back at full size, with the rim and the shoes that the search left out.
        rows = slice(max(0, (y - 2) * step), (y + height + 3 + height // 20) * step)
        window = rows, slice(max(0, (x - 2) * step), (x + width + 2) * step)
        seen = depth[window]
        coarse = (labels[rows.start // step :, window[1].start // step :] == label).view(np.uint8)
        coarse = coarse[: -(-seen.shape[0] // step), : -(-seen.shape[1] // step)]
        reach = np.ones((2 * (height // 25) + 3, 3), np.uint8)
        around = cv2.dilate(coarse, reach).repeat(step, 0).repeat(step, 1).view(bool)
        mask = around[: seen.shape[0], : seen.shape[1]] & (seen > points[:, 2].min() - 0.08)
        mask &= seen < points[:, 2].max() + 0.08
        if floor is not None:
            mask &= heights_over(floor, seen, lens.rays()[window]) > _ABOVE_FLOOR
        stands = floor is None or (points @ floor[:3]).min() + floor[3] < 0.25
        if cutout := cutout_of(mask, window, depth.shape, 1.0 if stands else 0.6):
            found.append(cutout)
    return found


def _is_person(points: Floats, areas: Floats, up: Floats, floor: Floats | None) -> bool:
    """`areas` are the square metres that each point stands for."""
    heights = points @ up
    heights += floor[3] if floor is not None else -heights.min()
    top = heights.max()
    if not (1 < top < 2.5 and 0.25 < areas.sum() < 1.3 and np.ptp(points[:, 0]) < 1.9):
        return False
    # Doors and boards are flat; nobody is.
    if np.linalg.eigvalsh(np.cov(points.T))[0] < 0.022**2:
        return False
    head, chest = (
        areas[(heights > top - b) & (heights < top - a)].sum() / (b - a)
        for a, b in ((0, 0.16), (0.4, 0.7))
    )
    return bool(head < min(0.3, 0.92 * chest) and 0.15 < chest < 1)
