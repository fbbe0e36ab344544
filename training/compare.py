"""Prints the three bundled methods' errors on the same faces: `python -m training.compare`."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import fastpose
from fastpose.classifiers.base import PoseClassifier
from fastpose.estimation.rotations import angle_errors, pan_and_tilt_of, rotations_of
from fastpose.evaluation.text_table import format_table
from fastpose.io.model_file import BUNDLED_FOLDER

from .classifiers import MOST_SPREAD
from .sources import Faces, read_fairface, read_pointing, tight_boxes

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]


def by_estimator(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    return pan_and_tilt_of(fastpose.estimate(image, box).rotations)


def by_classifier(model: PoseClassifier, image: np.ndarray, box: np.ndarray) -> np.ndarray:
    return model.estimate(image, box).angles


def measure(method: Method, faces: Faces) -> tuple[float, float]:
    """The mean absolute error of pan and tilt, and the median seconds a face."""
    rows = np.flatnonzero(faces.labels["spread"] < MOST_SPREAD)
    found, seconds = [], []
    for row, box in zip(rows, tight_boxes(faces.labels["nodes"][rows] + 0.5), strict=True):
        start = time.perf_counter()
        found.append(method(faces.images[row], box)[0])
        seconds.append(time.perf_counter() - start)
    wanted = pan_and_tilt_of(rotations_of(faces.labels["angles"][rows]))
    return angle_errors(found, wanted).mean(), np.median(seconds)


def main() -> None:
    data = Path(os.environ["FASTPOSE_DATA"])
    sets = read_fairface(data, "val"), read_pointing(data, "val")
    methods: dict[str, Method] = {"estimator": by_estimator}
    for name in ("two-stage", "correlation"):
        methods[name] = partial(by_classifier, fastpose.load(name))
    rows = []
    for name, method in methods.items():
        (fairface, seconds), (pointing, _) = (measure(method, faces) for faces in sets)
        size = Path(BUNDLED_FOLDER, f"{name}.npz").stat().st_size / 1e6
        rows.append([name, f"{fairface:.2f}", f"{pointing:.2f}", round(seconds * 1e6), size])
    print("Mean disagreement with the labelling models over pan and tilt, from each face's box\n")
    print(format_table(["Model", "FairFace val °", "Pointing'04 val °", "µs a face", "MB"], rows))


if __name__ == "__main__":
    main()
