"""What the classifiers share: scikit-learn's conventions, labels, scoring and model files."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from fastpose.classifiers.crops import Crops, as_crops
from fastpose.classifiers.framing import Framing, blend_framings, measure_framing
from fastpose.classifiers.labels import (
    Labels,
    Step,
    are_angles,
    check_default_step,
    check_labels,
    check_mirror,
    check_same_kind,
    choose_step,
    class_means,
    encode_labels,
    mean_angles,
    named_axes,
    snap,
    with_mirrors,
)
from fastpose.estimation.estimator import Estimator, estimate
from fastpose.estimation.heads import Heads
from fastpose.io.model_file import ModelFile, write_model
from fastpose.pixels import ImageLike, as_array, as_boxes, as_pixels, crop

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Predictions:
    """A classifier's answers for the faces in a photo, one row a face."""

    heads: Heads  # as the estimator found them, with boxes and confidence
    labels: NDArray[Any]
    probabilities: NDArray[Any]
    angles: NDArray[np.float64] | None  # None if the labels are names

    def __len__(self) -> int:
        return len(self.labels)


def all_or_nothing(fit: Method) -> Method:
    """Make a failed or interrupted fit leave the model as it was, not half retrained."""

    @functools.wraps(fit)
    def guarded(self: "PoseClassifier", *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


class PoseClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A scikit-learn classifier of face crops.

    Crops are images or paths of any size. Labels are (N, 2) pan and tilt, N angles or N names.

    Attributes:
        classes_: The distinct labels, (K, 2) or (K,).
        class_angles_: Each class's mean angles before binning; None for names.
        step_: The grid that the labels were binned to, in degrees; None if they were not.
        axes_: The names of the labels' angles: a table's columns, or else pan and tilt, pan, or
            none. Set it if they are others, such as yaw and pitch, and the model's file keeps it.
        framing_: Where the face lay in the training crops; None if they showed no faces.
    """

    _kind: ClassVar[str]
    mirror: bool
    step: Step

    classes_: NDArray[Any]
    class_angles_: NDArray[np.float64] | None
    step_: Step
    axes_: tuple[str, ...]
    framing_: Framing | None
    _fitted_parameters: dict[str, Any]  # set_params may since have changed the model's own

    @abstractmethod
    def predict_proba(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each crop's class probabilities, (N, K), in the order of `classes_`."""

    @abstractmethod
    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each crop's class, as a row of `classes_`."""

    def predict_angles(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Return continuous angles in degrees, shaped as the training labels were."""
        self._check_angles()
        return self._angles_from(self.predict_proba(X))

    def estimate(
        self, image: ImageLike, boxes: ArrayLike | None = None, estimator: Estimator | None = None
    ) -> Predictions:
        """Find the faces in a photo, crop them as the training crops were, and classify them.

        Args:
            boxes: Rows of x1, y1, x2, y2 from any detector, in place of the search. A model whose
                training crops showed no faces needs them, and crops them as they are.
            estimator: Finds the faces, if its settings should not be the default ones.
        """
        self._check_fitted()
        image = as_array(image)
        heads = (estimate if estimator is None else estimator.estimate)(image, boxes)
        if self.framing_ is None and boxes is not None:
            return self._predict_windows(image, heads, as_boxes(boxes))
        return self.predict_heads(image, heads)

    def predict_heads(self, image: ImageLike, heads: Heads) -> Predictions:
        """As `estimate`, for heads that an estimator or a tracker has already found."""
        self._check_fitted()
        if self.framing_ is None:
            raise ValueError(
                "no faces were found in this model's training crops, so it cannot tell how to crop "
                "a photo: give it crops, or the boxes to crop"
            )
        windows = self.framing_.windows(heads.nodes, heads.rotations)
        return self._predict_windows(image, heads, windows)

    def score(
        self, X: Iterable[Any], y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of crops that get exactly their class."""
        truth, predicted = self.snap(y), self.predict(X)
        _check_lengths(predicted, truth)
        # Angles that passed through float32 still name the same class.
        same = np.isclose(predicted, truth, 1e-6) if truth.dtype.kind == "f" else predicted == truth
        right = same.reshape(len(truth), -1).all(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and weights.shape != right.shape:
            raise ValueError(f"there are {len(right)} crops but {weights.size} weights")
        return float(np.average(right, weights=weights))

    def snap(self, y: ArrayLike) -> NDArray[Any]:
        """Bin labels as the training labels were, so that they compare with `predict`."""
        self._check_fitted()
        values = check_labels(y)
        check_same_kind(values, self.classes_)
        return snap(values, self.step_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to an .npz file that `fastpose.load` reads."""
        self._check_fitted()
        self._check_axes()
        settings = {
            "parameters": self._fitted_parameters,
            "classes": self.classes_.tolist(),
            "step": self.step_,
            "axes": self.axes_,
            "framing": self.framing_,
        }
        arrays = self._arrays()
        if self.class_angles_ is not None:
            arrays["class_angles"] = self.class_angles_
        write_model(path, self._kind, settings, arrays)

    @classmethod
    def from_file(cls, model_file: ModelFile) -> Self:
        """Rebuild a saved model. `fastpose.load` calls this."""
        settings = model_file.settings
        try:
            model = cls(**{name: _tupled(value) for name, value in settings["parameters"].items()})
            model._fitted_parameters = model.get_params()
            model.classes_ = classes = check_labels(settings["classes"])
            model.step_ = (
                None if settings["step"] is None else choose_step(classes, settings["step"])
            )
            model.framing_ = (
                None if settings["framing"] is None else Framing.checked(settings["framing"])
            )
            model.axes_ = tuple(map(str, settings["axes"]))
            model._check_axes()
            model.class_angles_ = None
            if are_angles(classes):
                model.class_angles_ = model_file.array("class_angles", np.float64, classes.shape)
            model._restore(model_file)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            if str(error).startswith(model_file.path):
                raise
            raise model_file.damaged(f"its settings are wrong: {error}") from error
        return model

    @abstractmethod
    def _arrays(self) -> dict[str, NDArray[Any]]:
        """Return what the subclass has learnt."""

    @abstractmethod
    def _restore(self, model_file: ModelFile) -> None:
        """Read back and check what `_arrays` gave. Settings and classes are in place."""

    def _angles_from(self, probabilities: NDArray[Any]) -> NDArray[np.float64]:
        """The classes' angles, weighted by their probabilities raised to `_sharpness`."""
        weights = probabilities**self._sharpness
        return mean_angles(weights / weights.sum(axis=1, keepdims=True), self._check_angles())

    @property
    def _sharpness(self) -> float:
        return 1

    def _predict_windows(
        self, image: ImageLike, heads: Heads, windows: NDArray[Any]
    ) -> Predictions:
        pixels = as_pixels(image)
        crops = as_crops(
            [crop(pixels, window, self._fitted_parameters["shape"]) for window in windows]
        )
        probabilities = self.predict_proba(crops)
        angles = None if self.class_angles_ is None else self._angles_from(probabilities)
        return Predictions(
            heads, self.classes_[probabilities.argmax(axis=1)], probabilities, angles
        )

    def _start_fit(
        self, X: Iterable[Any], y: ArrayLike, more_to_come: bool = False
    ) -> tuple[Crops, Labels]:
        """Check the training set and record its classes. Mirrors double the labels' rows."""
        crops, values = self._check_training_set(X, y)
        labels = encode_labels(values, self.step, self.mirror)
        if self.step is None and not more_to_come:
            check_default_step(values, labels, self.mirror)
        self._fitted_parameters = self.get_params()
        self.classes_ = labels.classes
        self.class_angles_ = labels.class_angles
        self.step_ = labels.step
        self.axes_ = _axes_of(y, values)
        self.framing_ = measure_framing(crops, self.mirror)
        return crops, labels

    def _continue_fit(
        self, X: Iterable[Any], y: ArrayLike, counts: NDArray[Any]
    ) -> tuple[Crops, Labels, NDArray[np.intp]]:
        """As `_start_fit`, but add to the classes so far, which have `counts` rows each.

        Also returns each earlier class's new index. They merge if the labels prove continuous.
        """
        crops, values = self._check_training_set(X, y)
        check_same_kind(values, self.classes_)
        rows = with_mirrors(values) if self.mirror else values
        known = len(self.classes_)
        joint = encode_labels(np.concatenate([self.classes_, rows]), self.step_)
        if self.class_angles_ is not None:
            angles = np.concatenate([self.class_angles_, rows])
            weights = np.concatenate([counts, np.ones(len(rows))])
            self.class_angles_ = class_means(angles, joint.indices, weights)
        self._fitted_parameters = self.get_params()
        self.classes_, self.step_ = joint.classes, joint.step
        share = len(rows) / (len(rows) + counts.sum())
        self.framing_ = blend_framings(self.framing_, measure_framing(crops, self.mirror), share)
        new_angles = None if joint.angles is None else joint.angles[known:]
        labels = Labels(joint.classes, joint.indices[known:], new_angles, joint.step)
        return crops, labels, joint.indices[:known]

    def _check_training_set(self, X: Iterable[Any], y: ArrayLike) -> tuple[Crops, NDArray[Any]]:
        values = check_labels(y)
        check_mirror(self.mirror, _axes_of(y, values))
        crops = as_crops(X)
        _check_lengths(crops, values)
        return crops, values

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not trained: call fit first")

    def _check_axes(self) -> None:
        count = len(_axes_of(None, self.classes_))
        if isinstance(self.axes_, str) or len(self.axes_) != count:
            raise ValueError(f"axes_ must be a tuple of {count} names, not {self.axes_!r}")

    def _check_angles(self) -> NDArray[np.float64]:
        self._check_fitted()
        if self.class_angles_ is None:
            raise ValueError("this model's labels are names, not angles: call predict")
        return self.class_angles_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.target_tags.multi_output = True
        return tags


def _axes_of(labels: object, values: NDArray[Any]) -> tuple[str, ...]:
    return (named_axes(labels) or ("pan", "tilt")[: values.ndim]) if are_angles(values) else ()


def _check_lengths(crops: Crops, labels: NDArray[Any]) -> None:
    if len(crops) != len(labels):
        raise ValueError(f"there are {len(crops)} crops but {len(labels)} labels")


def _tupled(value: Any) -> Any:
    return tuple(map(_tupled, value)) if isinstance(value, list) else value
