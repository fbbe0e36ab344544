"""Adapting and scoring an Estimator on a data set."""

from collections.abc import Iterator

import numpy as np

from fastpose.datasets import Dataset
from fastpose.estimation.estimator import Estimator
from fastpose.estimation.heads import Heads
from fastpose.evaluation.report import Report, errors_by_axis
from fastpose.pixels import Pixels

_MAP_STEP = 15


def labelled_head(estimator: Estimator, dataset: Dataset, row: int, pixels: Pixels) -> Heads:
    """The head in the row's box; without boxes, the largest face, or else the image as a crop."""
    if dataset.boxes is not None:
        return estimator.estimate(pixels, dataset.boxes[row])
    if heads := estimator.estimate(pixels):
        return heads[[int(np.argmax(heads.boxes[:, 3] - heads.boxes[:, 1]))]]
    return estimator.estimate_crops([pixels])


def adapt(estimator: Estimator, dataset: Dataset) -> Estimator:
    """Refit the estimator's last read-out to the data set's angles."""
    angles = dataset.angles
    if angles is None:
        angles = dataset.labelled_by(("pan", "tilt")).labels
    return estimator.adapt(list(dataset.paths), angles, dataset.boxes)


def score(estimator: Estimator, dataset: Dataset) -> Report:
    """The error of each angle that the data set has. No face is left out."""
    if not dataset.axes:
        raise ValueError("an estimator gives angles, but these labels are names")
    axes, truth = dataset.axes, dataset.labels
    if dataset.angles is not None:
        axes, truth = ("yaw", "pitch", "roll"), dataset.angles
    heads = dataset.map_images(lambda row, pixels: labelled_head(estimator, dataset, row, pixels))
    found = np.array([[getattr(head[0], axis) for axis in axes] for head in heads])
    poses = np.round(dataset.labels / _MAP_STEP) * _MAP_STEP + 0.0
    return Report(poses, None, errors_by_axis(axes, truth, found))


def cross_validate(estimator: Estimator, dataset: Dataset, folds: np.ndarray) -> Iterator[Report]:
    """Score the estimator on each fold, after adapting it to the others."""
    for fold in np.unique(folds):
        yield score(adapt(estimator, dataset.subset(folds != fold)), dataset.subset(folds == fold))
