"""Array types, and the read-only views that make the containers immutable."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Image = NDArray[np.uint8]
"""A picture: rows × columns × 3, RGB, uint8."""
Mask = NDArray[np.bool_]
"""An array of booleans, such as a person's pixels in a picture."""
Floats = NDArray[np.floating[Any]]
"""An array of floating-point numbers."""
Integers = NDArray[np.integer[Any]]
"""An array of whole numbers."""


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A read-only array that the caller cannot change afterwards, as a reused buffer would."""
    array = np.asarray(values, dtype)
    if array.flags.writeable or not array.flags.c_contiguous:
        array = np.array(array, order="C")
        array.flags.writeable = False
    return array
