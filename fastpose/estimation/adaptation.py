"""Fits a correction of the last read-out to a user's labels, in closed form."""

import numpy as np

from .heads import Doubles, Heads
from .rotations import angles_of, rotations_of

_RIDGES = np.logspace(5, -2, 15)
_FOLDS = 5


def check_faces_and_units(heads: Heads, labels: Doubles) -> None:
    if np.mean(heads.confidence > 0.1) <= 0.5:
        raise ValueError("most of these boxes hold no face: are they x1, y1, x2, y2 in pixels?")
    if abs(labels).max() <= np.pi and 0 < 10 * labels.std(0).max() < heads.angles.std(0).max():
        raise ValueError("the angles vary far less than the heads do: give degrees, not radians")


def fit_correction(features: Doubles, wanted: Doubles) -> Doubles:
    """The (9, features) matrix whose product with a face's features corrects its rotation.

    The features start with that rotation and end with a one. The ridge is chosen on runs of
    consecutive frames, since a frame's neighbours in a video would vouch for any overfit.
    """
    errors = np.zeros(len(_RIDGES))
    if len(features) >= _FOLDS:
        for held_out in np.array_split(np.arange(len(features)), _FOLDS):
            corrections = _solve(np.delete(features, held_out, 0), np.delete(wanted, held_out, 0))
            corrected = features[held_out, :9] + features[held_out] @ corrections.transpose(0, 2, 1)
            errors += np.linalg.norm(corrected - wanted[held_out].reshape(-1, 9), axis=2).sum(1)
    return np.ascontiguousarray(_solve(features, wanted)[errors.argmin()])


def _solve(features: Doubles, wanted: Doubles) -> Doubles:
    """One correction for each ridge: a turn of the camera, unpenalised, then a regression."""
    found = features[:, :9].reshape(-1, 3, 3)
    turn = _nearest_rotation((wanted @ found.transpose(0, 2, 1)).sum(0))
    residuals = (wanted - turn @ found).reshape(-1, 9)
    # The rotation's own entries carry over to new people best, so they are penalised least.
    scale = np.r_[np.full(9, 4.0), np.ones(features.shape[1] - 10), 4]
    scaled = features * scale
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    shrunk = (residuals.T @ scaled @ vectors) / (values + _RIDGES[:, None, None])
    corrections = shrunk @ vectors.T * scale
    corrections[:, :, :9] += np.kron(turn, np.eye(3)) - np.eye(9)
    return corrections


def _nearest_rotation(matrix: Doubles) -> Doubles:
    left, _, right = np.linalg.svd(matrix)
    left[:, 2] *= np.linalg.det(left @ right)
    return left @ right


def wanted_rotations(labels: Doubles, found: Doubles) -> Doubles:
    """Rotations for rows of yaw, pitch and roll, or of pan and tilt with the found twist."""
    if labels.shape[1] == 3:
        return rotations_of(labels)
    zeros = np.zeros(len(labels))
    # Read backwards, Ry(pan)·Rx(−tilt) is a pitch and a yaw: (Rx(tilt)·Ry(−pan))ᵀ.
    facing = rotations_of(np.c_[-labels, zeros]).transpose(0, 2, 1)
    twist = angles_of(facing.transpose(0, 2, 1) @ found)[:, 2]
    return facing @ rotations_of(np.c_[zeros, zeros, twist])
