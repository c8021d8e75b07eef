"""Draws a crop with its body parts, and then each feature."""

import cv2
import numpy as np

from reid_plugins import Image

from .descriptor import Descriptor
from .interfaces import HEIGHT, WIDTH, Person

_ZOOM = 3
_SIZE = WIDTH * _ZOOM, HEIGHT * _ZOOM


def draw_descriptor(descriptor: Descriptor, person: Person) -> Image:
    parts, described = descriptor.described(person)
    hues = np.linspace(0, 255, len(parts), endpoint=False).astype(np.uint8)
    inks = cv2.cvtColor(
        np.array([[(hue, 230, 255) for hue in hues]], np.uint8), cv2.COLOR_HSV2RGB_FULL
    )[0].tolist()
    panels = [cv2.resize(person.raw, _SIZE), cv2.resize(person.image, _SIZE)]
    for part, ink in zip(parts, inks, strict=True):
        inside = (cv2.resize(part, _SIZE) > 0.4 * part.max()).astype(np.uint8)
        cv2.drawContours(
            panels[1],
            cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0],
            -1,
            ink,
            2,
        )
    for block, values in zip(descriptor.blocks, described, strict=True):
        if block.feature.is_bag:
            panel = panels[0] // 2
            for bag, ink in zip(values, inks, strict=False):
                for weight, column, row in bag[bag[:, 0] > 0, :3].tolist():
                    cv2.circle(
                        panel,
                        (round(_ZOOM * column), round(_ZOOM * row)),
                        3 + round(14 * weight**0.5),
                        ink,
                        2,
                    )
        else:
            levels = cv2.resize(
                values.astype(np.float32), (_SIZE[0], len(values)), interpolation=cv2.INTER_AREA
            )
            heat = cv2.applyColorMap(
                (255 * levels / max(levels.max(), 1e-9)).clip(0).astype(np.uint8),
                cv2.COLORMAP_VIRIDIS,
            )
            panel = cv2.resize(heat, _SIZE, interpolation=cv2.INTER_NEAREST)[..., ::-1].copy()
        cv2.putText(
            panel, type(block.feature).__name__, (3, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255,) * 3
        )
        panels.append(panel)
    return np.asarray(
        np.hstack([np.pad(each, ((0, 0), (0, 4), (0, 0))) for each in panels]), np.uint8
    )
