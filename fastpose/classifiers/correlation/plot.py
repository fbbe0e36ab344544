"""A picture of the filters and of one crop's responses."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from fastpose.features.lbp import NEIGHBOURS

_MOST_COLUMNS = 13
_INCHES = 1.1


def plot_filters(
    classes: NDArray[Any], filters: NDArray[Any], planes: NDArray[Any] | None, best: int | None
) -> Figure:
    """Draw each class's filter and, under it, its correlation plane. The best class is in red."""
    columns = min(len(classes), _MOST_COLUMNS)
    layers = 1 if planes is None else 2
    rows = math.ceil(len(classes) / columns) * layers
    figure = Figure(figsize=(_INCHES * columns, _INCHES * (rows + 0.3)), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    for index, label in enumerate(classes):
        cell = grid[index // columns * layers :, index % columns]
        cell[0].imshow(_as_grey(filters[index]), cmap="gray")
        colour = "red" if index == best else "black"
        cell[0].set_title(_title(label), color=colour, size=9, parse_math=False)
        if planes is not None:
            cell[1].imshow(planes[index], cmap="magma", vmin=planes.min(), vmax=planes.max())
    return figure


def _as_grey(channels: NDArray[Any]) -> NDArray[Any]:
    """Bit planes as one picture: a bit's weight asks for a neighbour brighter than its centre."""
    if len(channels) == 1:
        return channels[0]
    moved = [np.roll(plane, step, (0, 1)) for plane, step in zip(channels, NEIGHBOURS, strict=True)]
    return np.sum(moved, axis=0) - channels.sum(axis=0)


def _title(label: Any) -> str:
    if np.asarray(label).dtype.kind not in "if":
        return str(label)
    return ", ".join(f"{angle:g}°" for angle in np.atleast_1d(label))
