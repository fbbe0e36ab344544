"""Trains the two bundled classifiers: `python -m training.classifiers`."""

import argparse
import os
from pathlib import Path

import numpy as np

from fastpose import CorrelationFilterClassifier, TwoStageClassifier
from fastpose.classifiers.framing import Framing
from fastpose.classifiers.labels import encode_labels
from fastpose.estimation.rotations import pan_and_tilt_of, rotations_of
from fastpose.io.model_file import BUNDLED_FOLDER
from fastpose.pixels import crop

from .sources import Faces, read_fairface, read_pointing

SEED = 0
FRAMING = Framing(right=0, down=0, width=1.3, height=1.3)
SIDE = 64
STEP = 15
MOST_SPREAD = 8  # degrees between the labelling models; above it a label is doubtful
# A rarer pose would cost its share of the file and be learnt badly. Mirror images count.
FEWEST_IN_CLASS = 40
# Frontal faces would otherwise fill the kernel's basis.
MOST_IN_CLASS = 800


def framed(faces: Faces) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The crops of the well-labelled faces, their pan and tilt, and their nodes in the crops."""
    rows = np.flatnonzero(faces.labels["spread"] < MOST_SPREAD)
    nodes, rotations = faces.labels["nodes"][rows], rotations_of(faces.labels["angles"][rows])
    windows = FRAMING.windows(nodes, rotations)
    crops = np.empty((len(rows), SIDE, SIDE), np.uint8)
    for out, row, window in zip(crops, rows, windows, strict=True):
        out[:] = np.rint(crop(faces.images[row], window, (SIDE, SIDE)))
    corners, extents = windows[:, None, :2], windows[:, None, 2:] - windows[:, None, :2]
    return crops, pan_and_tilt_of(rotations), (nodes + 0.5 - corners) / extents * SIDE - 0.5


def balanced_rows(poses: np.ndarray) -> np.ndarray:
    labels, random = encode_labels(poses, STEP, mirror=True), np.random.default_rng(SEED)
    classes = labels.indices[: len(poses)]
    kept = [
        random.permutation(np.flatnonzero(classes == index))[:MOST_IN_CLASS]
        for index in np.flatnonzero(labels.counts >= FEWEST_IN_CLASS)
    ]
    return np.sort(np.concatenate(kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=BUNDLED_FOLDER, help="a folder")
    output, data = parser.parse_args().output, Path(os.environ["FASTPOSE_DATA"])

    sources = [framed(read(data, "train")) for read in (read_fairface, read_pointing)]
    crops, poses, nodes = map(np.concatenate, zip(*sources, strict=True))
    rows = balanced_rows(poses)
    crops, poses, nodes = crops[rows], poses[rows], nodes[rows]

    # Settings were chosen on held-out parts of the training splits. These crops are well centred,
    # so a narrow peak near the origin does best.
    correlation = CorrelationFilterClassifier(
        margin=0.3, sigma=1.0, max_shift=1, mirror=True, step=STEP
    )
    two_stage = TwoStageClassifier(
        shape=(SIDE, SIDE),
        components=384,
        max_basis=2560,
        ridge=0.05,
        max_bunch=12,
        mirror=True,
        step=STEP,
        random_state=SEED,
    )
    for name, model in [
        ("correlation", correlation.fit(crops, poses)),
        ("two-stage", two_stage.fit(crops, poses, nodes=nodes)),
    ]:
        model.framing_ = FRAMING  # known exactly here, whatever the detector measured
        path = output / f"{name}.npz"
        model.save(path)
        size = path.stat().st_size / 1e6
        print(f"{path}: {len(crops):,} faces, {len(model.classes_)} classes, {size:.2f} MB")


if __name__ == "__main__":
    main()
