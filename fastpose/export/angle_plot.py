"""A picture of each head's angles over time."""

import math
import threading
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from fastpose.estimation.heads import Heads
from fastpose.io.atomic import atomic_path

PLOT_SUFFIXES = (".png", ".svg", ".pdf")

_MOST_IN_LEGEND = 10
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib is not safe on several threads


class AnglePlot:
    """Gathers angles, at 32 bytes a head a frame, and draws them when it is closed."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._points: dict[int | None, array[float]] = defaultdict(lambda: array("d"))
        self._in_view: set[int | None] = set()

    def add(self, seconds: float, heads: Heads) -> None:
        for head in heads:
            if head.id not in self._in_view:  # a gap breaks the line
                self._points[head.id].extend([math.nan] * 4)
            self._points[head.id].extend((seconds, head.yaw, head.pitch, head.roll))
        self._in_view = {head.id for head in heads}

    def close(self) -> None:
        with _ONE_AT_A_TIME, atomic_path(self._path) as partial:
            from matplotlib.figure import Figure

            figure = Figure(figsize=(10, 6), layout="constrained")
            panels = figure.subplots(3, sharex=True)
            for column, name in enumerate(("yaw", "pitch", "roll")):
                for track, points in self._points.items():
                    seconds, *angles = np.reshape(points, (-1, 4)).T
                    panels[column].plot(seconds, angles[column], linewidth=1, label=f"id {track}")
                panels[column].set_ylabel(f"{name} (°)")
                panels[column].grid(alpha=0.3)
            panels[-1].set_xlabel("seconds")
            if 0 < len(self._points) <= _MOST_IN_LEGEND:
                panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
            figure.savefig(partial)
