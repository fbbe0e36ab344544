"""Where a training crop's nodes are, in the pixels of the resized crop. NaN is hidden."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from ..._kernels.bunch_graph import MAX_NODES
from ..crops import Crops
from ..labels import Labels

Nodes = NDArray[np.float64]

_GRID = (6, 5)  # rows and columns
_GRID_MARGIN = 0.12
_LARGEST_FRACTION = 2  # nodes scaled to 0 to 1 may overhang the crop
_FRONTAL_PAN = 20
# A point on a round head goes out of sight at 90 degrees; its jet still shows the outline.
_HIDDEN_PAST = 110


def grid_nodes(rows: int, shape: tuple[int, int]) -> Nodes:
    """The same regular grid for each of `rows` crops."""
    down, across = (
        np.linspace(_GRID_MARGIN, 1 - _GRID_MARGIN, count) * (side - 1)
        for count, side in zip(_GRID, shape, strict=True)
    )
    points = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
    return np.broadcast_to(points, (rows, *points.shape))


def training_nodes(nodes: ArrayLike, crops: Crops, labels: Labels, shape: tuple[int, int]) -> Nodes:
    """A user's nodes, given in each crop's own pixels, for every row of `labels`."""
    given = _checked(nodes, len(crops))
    sizes = np.array([crop.shape[1::-1] for crop in crops])[:, None]
    resized = (given + 0.5) * (shape[::-1] / sizes) - 0.5
    resized[np.isnan(resized).any(axis=2)] = np.nan
    if len(labels.indices) > len(crops):
        resized = np.concatenate([resized, _mirrored(resized, labels, shape[1])])
    if labels.angles is not None and not np.isnan(given).any():
        resized[_turned_away(resized, labels.angles[:, 0], shape[1])] = np.nan

    outside = ((resized < -1) | (resized > shape[::-1])).any(axis=2)
    resized[outside] = np.nan
    shown = np.bincount(labels.indices, ~np.isnan(resized).all(axis=(1, 2)))
    if not shown.all():
        raise ValueError(
            f"class {labels.classes[shown.argmin()]} has no node inside its crops: "
            "nodes are x, y in each crop's own pixels, not the whole photo's"
        )
    if np.nanmax(np.abs(given)) <= _LARGEST_FRACTION:
        raise ValueError("nodes look like fractions of the crop: multiply by its width and height")
    return resized


def mean_nodes(nodes: Nodes, axis: int = 0) -> Nodes:
    """The mean of those that are not hidden, or NaN."""
    counts = (~np.isnan(nodes)).sum(axis=axis)
    return np.nansum(nodes, axis=axis) / np.where(counts, counts, np.nan)


def _checked(nodes: ArrayLike, count: int) -> Nodes:
    try:
        given = np.asarray(nodes, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"nodes must be one array of numbers, NaN where hidden: {error}") from None
    if given.ndim != 3 or given.shape[::2] != (count, 2) or not 0 < given.shape[1] <= MAX_NODES:
        raise ValueError(
            f"nodes must have shape ({count}, M, 2): for each crop, x and y of 1 to {MAX_NODES} "
            f"nodes, not {given.shape}"
        )
    if np.isinf(given).any():
        raise ValueError("nodes hold infinite values: mark a hidden node with NaN")
    return given


def _mirrored(nodes: Nodes, labels: Labels, width: int) -> Nodes:
    """A mirror swaps left and right: pair the nodes so that mirrors best fit their new class."""
    flipped = nodes * (-1, 1) + (width - 1, 0)
    own, opposite = labels.indices.reshape(2, -1)
    shared = np.intersect1d(own, opposite)
    if not len(shared):
        return flipped
    gaps = [
        mean_nodes(nodes[own == pose])[:, None] - mean_nodes(flipped[opposite == pose])
        for pose in shared
    ]
    costs = mean_nodes(np.square(gaps).sum(axis=3))
    return flipped[:, linear_sum_assignment(np.nan_to_num(costs, nan=width**2))[1]]


def _turned_away(nodes: Nodes, pans: NDArray[Any], width: int) -> NDArray[np.bool_]:
    """Take the head for an upright cylinder, on which the frontal crops place each node."""
    frontal = np.abs(pans) <= _FRONTAL_PAN
    if not frontal.any():
        return np.zeros(nodes.shape[:2], bool)
    offsets = nodes[frontal, :, 0].mean(axis=0) - (width - 1) / 2
    bearings = np.degrees(np.arcsin(offsets / max(np.abs(offsets).max(), width / 2)))
    turned = np.abs(bearings - pans[:, None]) > _HIDDEN_PAST
    return turned & ~turned.all(axis=1, keepdims=True)
