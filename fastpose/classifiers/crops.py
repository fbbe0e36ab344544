"""Crops as users give them, checked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastpose.estimation.batches import gather
from fastpose.pixels import as_pixels

Crops = Sequence[NDArray[np.uint8]] | NDArray[np.uint8]

# Resampling a flat image leaves rounding noise far below this many grey levels.
BLANK_SPAN = 1e-2


def as_crops(crops: Iterable[Any]) -> Crops:
    """Return 8-bit images at their own sizes, from paths, arrays or one array of them all."""
    if isinstance(crops, np.ndarray) and crops.dtype.kind in "buif" and crops.shape != (0,):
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
    elif getattr(crops, "ndim", None) == 2 or isinstance(crops, Mapping):
        table = np.asarray(crops)  # iterating over a table would give its columns' names
        if table.shape[1:] != (1,):
            raise ValueError("expected a list of crops, not a table: pass the column of paths")
        crops = table[:, 0]
    return [_checked(image, number) for number, image in enumerate(gather(crops))]


def blank_crop_error(number: int) -> ValueError:
    """The error for a crop that shows nothing."""
    return ValueError(f"crop {number} is blank: all its pixels are alike, so it shows no pose")


def _checked(image: Any, number: int) -> NDArray[np.uint8]:
    try:
        return as_pixels(image)
    except (TypeError, ValueError) as error:
        raise ValueError(f"crop {number}: {error}") from error
