"""The conventions for rotations; docs/conventions.md draws them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.rotation import angles_of, quaternions_of

__all__ = ["angle_errors", "angles_of", "pan_and_tilt_of", "quaternions_of", "rotations_of"]


def rotations_of(angles: ArrayLike) -> NDArray[np.float64]:
    """Rx(−pitch)·Ry(yaw)·Rz(roll), (N, 3, 3), for rows of yaw, pitch and roll in degrees."""
    radians = np.radians(np.reshape(angles, (-1, 3)), dtype=float).T
    (cy, cp, cr), (sy, sp, sr) = np.cos(radians), np.sin(radians)
    rows = [
        [cy * cr, -cy * sr, sy],
        [cp * sr - sp * sy * cr, cp * cr + sp * sy * sr, sp * cy],
        [-sp * sr - cp * sy * cr, cp * sy * sr - sp * cr, cp * cy],
    ]
    return np.array(rows).transpose(2, 0, 1)


def pan_and_tilt_of(rotations: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where the nose points, (N, 2) in degrees. Unlike pitch and roll, these hold in profile."""
    x, y, z = rotations[:, :, 2].T
    return np.degrees(np.stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))], 1))


def angle_errors(found: ArrayLike, wanted: ArrayLike) -> NDArray[np.float64]:
    """Absolute differences in degrees, the short way round."""
    return np.abs((np.subtract(found, wanted, dtype=float) + 180) % 360 - 180)
