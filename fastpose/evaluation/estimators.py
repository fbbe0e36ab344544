"""Adapting and scoring an Estimator on a data set."""

from collections.abc import Iterator

import numpy as np

from fastpose.datasets import Dataset
from fastpose.datasets.faces import labelled_head
from fastpose.estimation.estimator import Estimator
from fastpose.evaluation.report import Report, errors_by_axis

_MAP_STEP = 15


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
