"""The DC-free Gabor transform that every model reads."""

import math
import operator
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .._kernels import gabor
from .._kernels.memory import aligned_empty, whole_vectors
from ..pixels import ImageLike, as_grey

WAVELENGTHS = tuple(4 * 2 ** (scale / 2) for scale in range(5))
MAX_ORIENTATIONS = 64
_ENVELOPE_REACH = 2.5  # deviations; the envelope is 4% of its peak there


@lru_cache(maxsize=64)
def gabor_taps(
    wavelength: float, orientations: int = 8, sigma: float = math.pi, radius: int | None = None
) -> NDArray[np.float32]:
    """One scale's separable filters, read-only, in the layout of `GaborBank` in csrc/gabor.h."""
    if orientations % 2 or not 2 <= orientations <= MAX_ORIENTATIONS:
        raise ValueError(f"orientations must be even, 2 to {MAX_ORIENTATIONS}, not {orientations}")
    if not (wavelength >= 2 and sigma >= 0.5):
        raise ValueError(
            f"a wavelength must be at least 2 and sigma at least 0.5, not {wavelength} and {sigma}"
        )
    frequency = 2 * math.pi / wavelength
    deviation = sigma * wavelength / (2 * math.pi)
    if _ENVELOPE_REACH * deviation > gabor.MAX_RADIUS:
        raise ValueError(
            f"wavelength {wavelength} and sigma {sigma} need a filter that reaches past "
            f"{gabor.MAX_RADIUS} pixels: shrink the image instead"
        )
    if radius is None:
        radius = math.ceil(_ENVELOPE_REACH * deviation - 1e-9)

    offsets = np.arange(radius + 1)
    times_used = np.where(offsets, 2, 1)
    envelope = np.exp(-0.5 * (offsets / deviation) ** 2)
    envelope /= envelope @ times_used
    angles = np.arange(orientations // 2 + 1)[:, None] * math.pi / orientations
    across, down = frequency * np.cos(angles) * offsets, frequency * np.sin(angles) * offsets
    filters = envelope * np.stack([np.cos(across), np.sin(across), np.cos(down), np.sin(down)], 1)
    response_to_ones = (filters[:, 0] @ times_used) * (filters[:, 2] @ times_used)
    taps = np.concatenate([filters.ravel(), response_to_ones]).astype(np.float32)
    taps.flags.writeable = False
    return taps


def gabor_transform(
    image: ImageLike,
    wavelengths: Sequence[float] = WAVELENGTHS,
    orientations: int = 8,
    sigma: float = math.pi,
    stride: int = 1,
) -> NDArray[np.float32]:
    """Magnitudes of a bank of DC-free Gabor wavelets (Wu and Trivedi, 2005, section 3).

    Each wavelet is G(x)·(exp(i k·x) − c). G is a Gaussian of unit sum and deviation sigma / |k|,
    cut at 2.5 deviations, and c makes the wavelet sum to zero. The image's edge pixels repeat.

    Parameters
    ----------
    image : path or array
    wavelengths : pixels, one a scale. The default is 4 to 16 in half octaves.
    orientations : an even number of directions of k, from the x axis towards y over half a turn.
    sigma : the envelope's deviation, in radians of the wave.
    stride : 1, 2 or 4. Only every stride-th row and column is computed, from the first.

    Returns
    -------
    (scales, orientations, ceil(height / stride), ceil(width / stride)) float32, in grey levels.
    """
    stride, orientations = operator.index(stride), operator.index(orientations)
    if stride not in (1, 2, 4):
        raise ValueError(f"stride must be 1, 2 or 4, not {stride}")
    banks = [gabor_taps(float(wavelength), orientations, sigma) for wavelength in wavelengths]
    plane = as_grey(image)
    rows, columns = (-(-side // stride) for side in plane.shape)
    out = aligned_empty((len(banks), orientations, rows, whole_vectors(columns)), np.float32)
    for taps, scale in zip(banks, out, strict=True):
        gabor.magnitudes(plane, taps, stride, scale)
    return out[..., :columns]
