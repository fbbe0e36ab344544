"""Which classes stage 2 chooses between."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..labels import are_angles, are_class_numbers


def grid_steps(poses: NDArray[Any]) -> NDArray[np.intp]:
    """(K, K) steps between poses on their grid, along the axis where they are farther apart.

    A step leads to the next angle that any pose has, however many degrees away that is.
    """
    axes = poses.reshape(len(poses), -1).T
    ranks = [np.unique(axis, return_inverse=True)[1] for axis in axes]
    return np.max([np.abs(rank[:, None] - rank) for rank in ranks], axis=0)


def neighbour_table(
    classes: NDArray[Any], side: int, prototypes: NDArray[np.float32]
) -> NDArray[np.int32]:
    """Row i lists class i, the other classes in the side × side square round it, then -1s.

    Names and class numbers have no grid: they get the side² classes with the nearest `prototypes`,
    which are (..., K).
    """
    if are_angles(classes) and not are_class_numbers(classes):
        distances = grid_steps(classes)
        counts = (distances <= side // 2).sum(axis=1)
    else:
        points = prototypes.reshape(-1, len(classes)).T
        distances = (points**2).sum(axis=1) - 2 * points @ points.T
        np.fill_diagonal(distances, -np.inf)
        counts = np.full(len(classes), min(side**2, len(classes)))
    table = np.argsort(distances, axis=1, kind="stable")[:, : counts.max()].astype(np.int32)
    table[np.arange(table.shape[1]) >= counts[:, None]] = -1
    return table
