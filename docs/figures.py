"""Redraws the manual's pictures: `python docs/figures.py [results.json from make bench]`."""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fastpose.drawing import GRAPH_STROKES
from fastpose.estimation.rotations import rotations_of
from fastpose.io.model_file import BUNDLED_FOLDER, read_model

IMAGES = Path(__file__).parent / "images"
CHARTED = {
    "`estimate`, one 150 px face with its box": "Pose, one call",
    "`estimate_batch`, a 150 px face, of 256": "Pose, in a batch",
    "`estimate`, finding faces from 48 px in 640×480": "Finding and pose",
    "Track one head at 640 × 480, a frame": "Tracking",
}


def draw_conventions() -> None:
    shape = read_model(f"{BUNDLED_FOLDER}/estimator.npz").arrays["shape"]
    poses = {
        "all zero": (0, 0, 0),
        "yaw +35°": (35, 0, 0),
        "pitch +30°": (0, 30, 0),
        "roll +25°": (0, 0, 25),
    }
    figure = Figure((9, 2.7), layout="constrained")
    for axes, (title, angles) in zip(figure.subplots(1, 4), poses.items(), strict=True):
        rotation = rotations_of(angles)[0]
        nodes = shape @ rotation.T
        for stroke in GRAPH_STROKES:
            axes.plot(*nodes[stroke, :2].T, "o-", color="0.6", linewidth=1, markersize=2.5)
        for tip, colour in zip(
            np.diag([45, 45, -75]) @ rotation.T, ("C3", "C2", "C0"), strict=True
        ):
            axes.plot(*(nodes[10, :2] + np.outer([0, 1], tip[:2])).T, color=colour, linewidth=3)
        axes.set(title=title, xlim=(-90, 90), ylim=(95, -85), aspect=1)
        axes.axis("off")
    figure.savefig(IMAGES / "conventions.png", dpi=90)


def draw_speed(results: Path) -> None:
    rows = {}
    for benchmark in json.loads(results.read_text())["benchmarks"]:
        row = benchmark["extra_info"]
        if row.get("title") in CHARTED:
            rows[row["title"]] = row  # the last target is the fastest
    rows = [rows[title] for title in CHARTED]
    figure = Figure((8, 3.4), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    for offset, key, colour in (-0.19, "seconds", "C0"), (0.19, "peer_seconds", "0.7"):
        times = [1e6 * row[key] for row in rows]
        names = [row["peer"] if key == "peer_seconds" else "fastpose" for row in rows]
        labels = [f"{name}, {time:.0f} µs" for name, time in zip(names, times, strict=True)]
        axes.bar_label(axes.barh(places + offset, times, 0.36, color=colour), labels, padding=4)
    axes.set_yticks(places, [CHARTED[row["title"]] for row in rows])
    axes.set(xlabel="µs a face or frame, on one thread with AVX-512", xscale="log", xlim=(10, 3e5))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / "speed.png", dpi=90)


if __name__ == "__main__":
    draw_conventions()
    if sys.argv[1:]:
        draw_speed(Path(sys.argv[1]))
