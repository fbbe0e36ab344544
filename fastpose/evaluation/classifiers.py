"""Training and scoring the classifiers on a data set."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fastpose.classifiers.base import PoseClassifier
from fastpose.classifiers.framing import measure_framing
from fastpose.classifiers.labels import encode_labels
from fastpose.datasets import Dataset
from fastpose.datasets.faces import labelled_head
from fastpose.estimation.estimator import Estimator
from fastpose.evaluation.report import Report, errors_by_axis
from fastpose.pixels import Pixels


def training_crops(dataset: Dataset) -> list[Pixels]:
    """Faces get a margin. Anything else is cut at its box, as the trained model will cut it."""
    crops = dataset.classifier_crops()
    if dataset.boxes is not None and dataset.nodes is None and not measure_framing(crops, False):
        return dataset.classifier_crops(widen=False)
    return crops


def fit(model: Any, dataset: Dataset, crops: list[Pixels], by_person: bool = True) -> Any:
    """Train with whatever the model can use. `by_person` tunes it for people it has not seen."""
    extras = {"nodes": dataset.crop_nodes(), "groups": dataset.people if by_person else None}
    wanted = {name: value for name, value in extras.items() if has_fit_parameter(model, name)}
    model.fit(crops, dataset.labels, **wanted)
    model.axes_ = dataset.axes
    return model


def score(model: PoseClassifier, dataset: Dataset, crops: list[Pixels]) -> Report:
    """Score a trained classifier on the data set's crops."""
    truth, errors = model.snap(dataset.labels), {}
    if dataset.axes:
        errors = errors_by_axis(dataset.axes, dataset.labels, model.predict_angles(crops))
    return Report(truth, model.predict(crops), errors)


def score_photos(model: PoseClassifier, dataset: Dataset) -> Report:
    """Score a trained classifier that cuts its own crops, at the boxes or the largest faces."""
    estimator = Estimator()

    def predict(row: int, pixels: Pixels) -> Any:
        if dataset.boxes is not None:
            return model.estimate(pixels, dataset.boxes[row])
        return model.predict_heads(pixels, labelled_head(estimator, dataset, row, pixels))

    predictions, errors = dataset.map_images(predict), {}
    if dataset.axes:
        angles = np.concatenate([prediction.angles for prediction in predictions])
        errors = errors_by_axis(dataset.axes, dataset.labels, angles)
    predicted = np.concatenate([prediction.labels for prediction in predictions])
    return Report(model.snap(dataset.labels), predicted, errors)


def cross_validate(
    model: PoseClassifier, dataset: Dataset, folds: np.ndarray, by_person: bool
) -> Iterator[Report]:
    """Score a copy of the model on each fold, after training it on the others."""
    # Whether labels are binned must not depend on which of them a fold happens to hold.
    model = clone(model).set_params(step=encode_labels(dataset.labels, model.step).step)
    crops = training_crops(dataset)
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        trained = fit(clone(model), dataset.subset(train), [crops[n] for n in train], by_person)
        yield score(trained, dataset.subset(test), [crops[n] for n in test])
