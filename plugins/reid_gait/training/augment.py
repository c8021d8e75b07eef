"""What other cameras, cruder masks, coats and bags do to energy images (rows × columns × 4)."""

import cv2
import numpy as np

from reid_plugins import Floats

from ..silhouettes import HEIGHT, WIDTH

_ROWS, _COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
_CENTRE = np.array([(WIDTH - 1) / 2, (HEIGHT - 1) / 2])


def spoilt(energy: Floats, rng: np.random.Generator) -> Floats:
    image: np.ndarray = energy
    if rng.random() < 0.2:
        image = _in_a_coat(image, rng)
    if rng.random() < 0.15:
        bag = _blob(rng.uniform(20, 42), rng.uniform(13, 31), *rng.uniform((4, 3), (10, 7)))
        image = np.maximum(image, bag)
    if rng.random() < 0.25:
        # Masks from another method are fatter or thinner all round.
        morph = cv2.dilate if rng.random() < 0.6 else cv2.erode
        changed = morph(image, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        image = image + (changed - image) * np.float32(rng.uniform(0.2, 0.8))
    if rng.random() < 0.1:
        shadow = _blob(63, rng.uniform(12, 32), *rng.uniform((1, 5), (4, 20)))
        image = np.maximum(image, shadow * np.float32(rng.uniform(0.3, 1)))
    if rng.random() < 0.25:
        hole = _blob(rng.uniform(0, 64), rng.uniform(14, 30), *rng.uniform(2, 9, 2))
        image = image * (1 - hole * np.float32(rng.uniform(0.3, 1)))
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1))
    if rng.random() < 0.4:
        lean, roll, rise = rng.normal(0, (0.03, 0.03, 0.012))
        linear = np.array([[1 + rng.normal(0, 0.025), lean], [roll, 1 + rise]])
        shift = _CENTRE - linear @ _CENTRE + rng.normal(0, (0.5, 0.3))
        image = cv2.warpAffine(image, np.column_stack([linear, shift]), (WIDTH, HEIGHT))
    return image[:, ::-1] if rng.random() < 0.5 else image


def _blob(row: float, column: float, down: float, across: float) -> Floats:
    distance = np.hypot((_ROWS - row) / down, (_COLUMNS - column) / across)
    return np.asarray((3 - 2.5 * distance).clip(0, 1)[..., None], np.float32)


def _in_a_coat(image: Floats, rng: np.random.Generator) -> Floats:
    """Wider from the shoulders to a hem, and closed between the legs."""
    hem = int(rng.uniform(32, 48))
    trunk = image[9:hem]
    closed = cv2.morphologyEx(trunk, cv2.MORPH_CLOSE, np.ones((5, 7), np.uint8))
    wider = cv2.dilate(closed, np.ones((1, rng.choice((3, 3, 5))), np.uint8))
    coat = closed + (wider - closed) * np.float32(rng.uniform(0.3, 1))
    return np.concatenate([image[:9], coat, image[hem:]])
