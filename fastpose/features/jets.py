"""Gabor jets: all of a transform's magnitudes at one point."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels import jets


def sample_jets(transform: ArrayLike, points: ArrayLike, stride: int = 1) -> NDArray[np.float32]:
    """Interpolate a Gabor transform bilinearly. A point outside it takes the nearest edge's jet.

    Parameters
    ----------
    transform : (scales, orientations, rows, columns), from `gabor_transform`.
    points : (..., 2) x and y in the image's pixels, whose centres are whole numbers.
    stride : the stride that the transform was made with.

    Returns
    -------
    (..., scales * orientations) float32. A point with a NaN, such as a hidden node, gives NaNs.
    """
    magnitudes, places = np.asarray(transform, np.float32), np.asarray(points, np.float64)
    if magnitudes.ndim != 4 or not magnitudes.size:
        raise ValueError(
            "a transform must have shape (scales, orientations, rows, columns), "
            f"not {magnitudes.shape}"
        )
    if places.shape[-1:] != (2,):
        raise ValueError(f"points must have shape (..., 2), for x and y, not {places.shape}")
    if not stride > 0:
        raise ValueError(f"stride must be positive, not {stride}")
    channels = magnitudes.reshape(-1, *magnitudes.shape[2:])
    if channels.strides[2] != channels.itemsize or not channels.flags.aligned:
        channels = channels.copy()
    flat = np.divide(places.reshape(-1, 2), stride, order="C")
    out = np.empty((len(flat), len(channels)), np.float32)
    jets.sample(channels, flat, out)
    out[np.isnan(flat).any(axis=1)] = np.nan
    return out.reshape(*places.shape[:-1], len(channels))
