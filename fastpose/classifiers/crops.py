"""Crops as users give them, checked and brought to one size."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastpose._kernels import resample
from fastpose.pixels import as_pixels

Crops = Sequence[NDArray[np.uint8]] | NDArray[np.uint8]

# Resampling a flat image leaves rounding noise far below this many grey levels.
BLANK_SPAN = 1e-2


def as_crops(crops: Iterable[Any]) -> Crops:
    """Return 8-bit images at their own sizes, from paths, arrays or one array of them all."""
    if isinstance(crops, np.ndarray) and crops.dtype.kind in "buif":
        if crops.ndim not in (3, 4) or (crops.ndim == 3 and crops.shape[2] in (1, 3, 4)):
            raise ValueError(
                f"expected crops of shape (N, height, width[, channels]), not {crops.shape}: "
                "pass a single image as [image]"
            )
        if crops.dtype == np.uint8 and len(crops):
            _checked(crops[0], 0)
            return crops
    elif isinstance(crops, str | os.PathLike) or not isinstance(crops, Iterable):
        raise ValueError("expected a list of crops: pass a single image as [image]")
    return [_checked(image, number) for number, image in enumerate(crops)]


def grey_stack(crops: Crops, shape: tuple[int, int], first: int = 0) -> NDArray[np.float32]:
    """Resize checked crops to (N, *shape) grey levels. Errors number the crops from `first`."""
    stack = np.empty((len(crops), *shape), np.float32)
    for row, image in zip(stack, crops, strict=True):
        resample.crop(image, 0, 0, image.shape[1], image.shape[0], row)
    flat = np.ptp(stack, axis=(1, 2)) < BLANK_SPAN
    if flat.any():
        raise blank_crop_error(first + int(flat.argmax()))
    return stack


def blank_crop_error(number: int) -> ValueError:
    """The error for a crop that shows nothing."""
    return ValueError(f"crop {number} is blank: all its pixels are alike, so it shows no pose")


def _checked(image: Any, number: int) -> NDArray[np.uint8]:
    try:
        return as_pixels(image)
    except (TypeError, ValueError) as error:
        raise ValueError(f"crop {number}: {error}") from error
