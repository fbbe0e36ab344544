"""The local binary pattern image."""

import numpy as np
from numpy.typing import NDArray

from fastpose._kernels import lbp
from fastpose.pixels import ImageLike, as_grey, as_pixels

# The step (down, across) to the neighbour that each bit stands for.
NEIGHBOURS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def lbp_image(image: ImageLike, margin: int = 0) -> NDArray[np.uint8]:
    """Code each pixel by which of its eight neighbours are at least as bright.

    Bit 0 is the neighbour to the right and the rest follow anticlockwise, as in scikit-image. The
    diagonal neighbours are whole pixels, and beyond the border the edge pixels repeat.

    Args:
        image: A path or an array. Anything but grey uint8 is first made 8-bit grey.
        margin: By how many grey levels, 0 to 255, a neighbour must be brighter to set its bit.

    Returns:
        The codes, (height, width).
    """
    if not (isinstance(margin, int | np.integer) and 0 <= margin <= 255):
        raise ValueError(f"margin must be a whole number of grey levels, 0 to 255, not {margin!r}")
    grey = as_pixels(image)
    if grey.ndim == 3:
        grey = np.rint(as_grey(grey)).astype(np.uint8)
    codes = np.empty(grey.shape, np.uint8)
    lbp.fill_codes(np.ascontiguousarray(grey), margin, codes)
    return codes
