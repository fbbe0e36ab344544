"""Arrays laid out for the vector routines."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LANES = 16
_CACHE_LINE = 64


def whole_vectors(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `numpy.empty`, but on a cache line: a vector that straddles two costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % _CACHE_LINE)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy
