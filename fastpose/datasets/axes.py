"""The two ways to say where the nose points: yaw and pitch, or pan and tilt."""

import numpy as np

from fastpose.estimation.rotations import angles_of, pan_and_tilt_of, rotations_of


def nose_angles(axes: tuple[str, ...], angles: np.ndarray) -> dict[str, np.ndarray]:
    """Yaw, pitch, pan and tilt from either pair. A lone angle is the same in both."""
    if len(axes) == 1:
        names = ("pitch", "tilt") if axes[0] in ("pitch", "tilt") else ("yaw", "pan")
        return dict.fromkeys(names, angles)
    zeros = np.zeros(len(angles))
    if axes == ("yaw", "pitch"):
        other = pan_and_tilt_of(rotations_of(np.c_[angles, zeros]))
        return dict(zip(("yaw", "pitch", "pan", "tilt"), (*angles.T, *other.T), strict=True))
    pans, tilts = np.c_[angles[:, 0], zeros, zeros], np.c_[zeros, angles[:, 1], zeros]
    other = angles_of(rotations_of(pans) @ rotations_of(tilts))[:, :2]
    return dict(zip(("yaw", "pitch", "pan", "tilt"), (*other.T, *angles.T), strict=True))
