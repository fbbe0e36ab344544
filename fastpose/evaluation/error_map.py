"""The error at each pose, as in Fig. 8 of Wu and Trivedi: darker is worse."""

import os

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

_MOST_NUMBERED_CELLS = 250


def mean_by_pose(poses: ArrayLike, errors: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pans, the tilts and the mean error (tilts, pans), NaN where there is no face.

    Names or single angles make one row.
    """
    poses = np.asarray(poses)
    across, down = poses.T if poses.ndim == 2 else (poses, np.zeros(len(poses)))
    pans, columns = np.unique(across, return_inverse=True)
    tilts, rows = np.unique(down, return_inverse=True)
    sums, counts = np.zeros((2, len(tilts), len(pans)))
    np.add.at(sums, (rows, columns), errors)
    np.add.at(counts, (rows, columns), 1)
    return pans, tilts, sums / np.where(counts, counts, np.nan)


def plot_error_map(
    poses: ArrayLike, errors: ArrayLike, path: str | os.PathLike[str], title: str
) -> None:
    """Draw the mean of `errors` at each true pose. They are booleans for wrong, or degrees."""
    are_flags = np.asarray(errors).dtype == bool
    pans, tilts, means = mean_by_pose(poses, errors)
    means *= 100 if are_flags else 1
    darkest = max(np.nanmax(means), 1)
    size = np.clip(0.5 * np.array([len(pans), len(tilts)]) + 2, (6, 2.5), 14)
    figure = Figure(figsize=tuple(size), layout="constrained")
    axes = figure.subplots()
    cells = axes.imshow(means, cmap="Blues", vmin=0, vmax=darkest, origin="lower", aspect="auto")
    figure.colorbar(cells, label="Wrong (%)" if are_flags else "Mean error (°)")
    axes.set_title(title, parse_math=False)
    axes.set(facecolor="0.85", yticks=[])
    if pans.dtype.kind in "iuf":
        axes.set_xticks(range(len(pans)), [f"{pan:g}" for pan in pans])
        axes.set_xlabel("Pan (°)")
    else:
        axes.set_xticks(range(len(pans)), pans, rotation=30, ha="right", parse_math=False)
    if np.ndim(poses) == 2:
        axes.set_yticks(range(len(tilts)), [f"{tilt:g}" for tilt in tilts])
        axes.set_ylabel("Tilt (°)")
    if means.size <= _MOST_NUMBERED_CELLS:
        for row, column in np.argwhere(np.isfinite(means)):
            mean = means[row, column]
            colour = "white" if mean > darkest / 2 else "black"
            axes.text(column, row, f"{mean:.0f}", color=colour, ha="center", va="center", size=8)
    figure.savefig(path, dpi=110)
