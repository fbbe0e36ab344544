"""Pose labels: checking them, binning continuous ones and numbering their classes."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEFAULT_STEP = 15.0
# Distinct angles closer than this are a sensor's readings, not poses that someone chose.
CLOSEST_CLASSES = 5.0
# Whole numbers below this are class numbers even as floats: as angles they would fill three bins.
_FEW_CLASSES = 2 * DEFAULT_STEP
_ROUND_THE_CIRCLE = 270  # angles that span this much meet at the back, or at 0 and 360
_ACROSS, _UP = ("pan", "yaw"), ("tilt", "pitch")
_MISSING = ("None", "nan", "<NA>")

Step = float | tuple[float, float] | None


@dataclass(frozen=True)
class Labels:
    """Training labels, as classes.

    Attributes:
        classes: The distinct labels in sorted order, (K,) or (K, 2).
        indices: Each row's class.
        angles: Each row's angles before binning, (rows, 1) or (rows, 2); None for names.
        step: The grid that the angles were binned to; None if they were classes already.
    """

    classes: NDArray[Any]
    indices: NDArray[np.intp]
    angles: NDArray[np.float64] | None
    step: Step

    @property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows in each class."""
        return np.bincount(self.indices, minlength=len(self.classes))

    @property
    def class_angles(self) -> NDArray[np.float64] | None:
        """Each class's mean angles before binning, shaped like `classes`."""
        if self.angles is None:
            return None
        means = class_means(self.angles, self.indices, np.ones(len(self.indices)))
        return means.reshape(self.classes.shape)


def class_means(angles: NDArray[Any], indices: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """The weighted mean of the rows of each class."""
    sums = [np.bincount(indices, weights * axis) for axis in angles.reshape(len(angles), -1).T]
    return (np.array(sums) / np.bincount(indices, weights)).T.reshape(-1, *angles.shape[1:])


def mean_angles(weights: NDArray[Any], angles: NDArray[Any]) -> NDArray[np.float64]:
    """The means of K angles, or K pairs, under (N, K) weights whose rows sum to 1."""
    if angles.max() - angles.min() < _ROUND_THE_CIRCLE:
        return weights @ angles
    # 350 and 10 average to 0, not 180: go the short way round from the heaviest class.
    axes = angles.reshape(len(angles), -1)
    heaviest = axes[weights.argmax(axis=1)]
    turns = (axes - heaviest[:, None] + 180) % 360 - 180
    means = heaviest + np.einsum("nk,nka->na", weights, turns)
    lowest = np.where(axes.min(axis=0) < 0, -180, 0)
    wrapped = np.where(
        np.ptp(axes, axis=0) < _ROUND_THE_CIRCLE, means, (means - lowest) % 360 + lowest
    )
    return wrapped.reshape(-1, *angles.shape[1:])


def encode_labels(labels: ArrayLike, step: Step = None, mirror: bool = False) -> Labels:
    """Turn N labels into classes. With `mirror`, row N + i is the mirror image of row i."""
    values = check_labels(labels)
    if mirror:
        values = with_mirrors(values)
    step = choose_step(values, step)
    classes, indices = np.unique(snap(values, step), axis=0, return_inverse=True)
    angles = values.astype(np.float64).reshape(len(values), -1) if are_angles(values) else None
    return Labels(classes, indices.ravel(), angles, step)


def check_labels(labels: ArrayLike) -> NDArray[Any]:
    """Return names or angles as (N,), and pairs of pan and tilt as (N, 2)."""
    values = _typed(list(labels) if isinstance(labels, Iterator) else labels)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 and not (values.shape[1:] == (2,) and are_angles(values)):
        raise ValueError(
            "labels must be N names, N angles or N pairs of pan and tilt, "
            f"not an array of shape {values.shape} and type {values.dtype}"
        )
    if len(values) == 0:
        raise ValueError("there are no labels")
    if not are_angles(values):
        return values
    if named_axes(labels) and values.ndim == 1:
        values = values.astype(np.float64)  # whole degrees, not class numbers
    finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if not finite.all():
        raise ValueError(f"label {finite.argmin()} is NaN or infinite: leave that crop out")
    return values + 0.0 if values.dtype.kind == "f" else values  # -0.0 and 0.0 are one class


def named_axes(labels: object) -> tuple[str, ...]:
    """The angles that a table's columns are named after, such as yaw and pitch, or none."""
    columns = getattr(labels, "columns", [getattr(labels, "name", None)])
    names = tuple(str(column).lower() for column in columns)
    if not set(names) <= {*_ACROSS, *_UP, "roll"}:
        return ()
    if len(names) == 2 and names[0] in _UP and names[1] in _ACROSS:
        raise ValueError(f"the labels' columns are {' and '.join(names)}: put {names[1]} first")
    return names


def are_angles(values: NDArray[Any]) -> bool:
    """Whether checked labels are numbers, as opposed to names."""
    return values.dtype.kind in "if"


def are_class_numbers(values: NDArray[Any]) -> bool:
    """Whether checked labels only count their classes, unlike poses such as 0, 15 and 30."""
    return _are_counted(values) and _are_close(values)


def choose_step(values: NDArray[Any], step: Step) -> Step:
    """Return the grid to bin checked labels to: the user's, the default one, or none."""
    if step is None:
        return DEFAULT_STEP if _are_continuous(values) else None
    if not are_angles(values):
        raise ValueError("step bins angles, but these labels are names: leave step=None")
    steps = np.asarray(step)
    if steps.dtype.kind not in "iuf" or steps.shape not in ((), values.shape[1:]):
        raise ValueError(f"step must be a number, or one each for pan and tilt, not {step!r}")
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise ValueError(f"step must be a positive number of degrees, not {step!r}")
    return (float(steps[0]), float(steps[1])) if steps.ndim else float(steps)


def snap(values: NDArray[Any], step: Step) -> NDArray[Any]:
    """Move checked labels to the nearest point of the grid."""
    if step is None:
        return values
    # Halves round away from zero, so that mirror images fall in mirrored bins.
    return np.copysign(np.floor(np.abs(values) / step + 0.5), values) * step + 0.0


def with_mirrors(values: NDArray[Any]) -> NDArray[Any]:
    """Append the labels of the mirror images: pan changes sign and tilt stays."""
    if not are_angles(values):
        raise ValueError("mirror=True needs angles: a name does not say what its mirror image is")
    mirrored = values.copy()
    pans = mirrored if mirrored.ndim == 1 else mirrored[:, 0]
    if np.abs(pans).max() > 180:
        raise ValueError("mirror=True needs pans from -180 to 180, with 0 facing the camera")
    pans[:] = 0 - pans
    return np.concatenate([values, mirrored])


def check_mirror(mirror: object, axes: tuple[str, ...]) -> None:
    """Refuse to mirror angles that `with_mirrors` would get wrong."""
    if mirror not in (False, True):
        raise ValueError(f"mirror must be True or False, not {mirror!r}")
    if mirror and any(axis not in kind for axis, kind in zip(axes, (_ACROSS, _UP), strict=False)):
        raise ValueError(f"mirror=True needs pan, or pan and tilt, not {' and '.join(axes)}")


def check_default_step(values: NDArray[Any], labels: Labels, mirror: bool) -> None:
    """Speak up where step=None, which nobody chose, may have misread a whole training set."""
    if len(labels.classes) == 1 and (values != values[0]).any():
        raise ValueError(
            f"the labels, {values.min():g} to {values.max():g}, all fall in one bin of "
            f"{DEFAULT_STEP:g} degrees: give degrees rather than radians, or set step"
        )
    if not are_class_numbers(values):
        return
    doubt = f"the labels, {values.min():g} to {values.max():g}, are taken for class numbers"
    advice = "if they are degrees, set step"
    if mirror:
        raise ValueError(f"{doubt}, but mirror=True needs angles: {advice}")
    if _FEW_CLASSES <= len(labels.classes) < 0.9 * np.ptp(values):
        warnings.warn(f"{doubt}, though they have gaps: {advice}", stacklevel=2)


def check_same_kind(values: NDArray[Any], classes: NDArray[Any]) -> None:
    """Refuse labels that cannot be compared with a model's classes."""
    if _kind(values) != _kind(classes):
        raise ValueError(f"the model's labels are {_kind(classes)}, but these are {_kind(values)}")


def _kind(values: NDArray[Any]) -> str:
    if values.ndim == 2:
        return "pairs of pan and tilt"
    return {"U": "names", "b": "booleans"}.get(values.dtype.kind, "single angles")


def _typed(labels: ArrayLike) -> NDArray[Any]:
    """Return the labels as int64, float64, bool or str, without turning numbers into text."""
    values = np.asarray(labels, dtype=None if isinstance(labels, np.ndarray) else object)
    if values.dtype.kind in "OT":
        for number, label in enumerate(np.atleast_1d(values)):
            items = np.asarray(label, dtype=object).ravel()
            if any(not isinstance(item, str) and str(item) in _MISSING for item in items):
                raise ValueError(f"label {number} is missing or NaN: leave that crop out")
        if len({isinstance(item, str) for item in values.ravel()}) > 1:
            raise ValueError("labels mix names and numbers: use one kind")
        if len({np.shape(item) for item in values.ravel()}) > 1:
            raise ValueError("labels differ in length: give one angle each, or a pair each")
        values = np.array(values.tolist())
    if values.dtype.kind not in "iufbU":
        raise ValueError(f"labels must be numbers or strings, not {values.dtype}")
    wide = {"i": np.int64, "u": np.int64, "f": np.float64}
    return values.astype(wide.get(values.dtype.kind, values.dtype))


def _are_continuous(values: NDArray[Any]) -> bool:
    if not are_angles(values) or _are_counted(values):
        return False
    if (values % 1 == 0).all() and np.abs(values).max() < DEFAULT_STEP / 2:
        return False  # places on a grid, such as -1 to 1
    return _are_close(values)


def _are_counted(values: NDArray[Any]) -> bool:
    """Whether labels can be class numbers. Any part of such labels is, so batches agree."""
    if not are_angles(values) or values.ndim > 1 or values.min() < 0:
        return False
    return values.dtype.kind == "i" or bool((values % 1 == 0).all() and values.max() < _FEW_CLASSES)


def _are_close(values: NDArray[Any]) -> bool:
    axes = values.reshape(len(values), -1).T
    return any((np.diff(np.unique(axis)) < CLOSEST_CLASSES).any() for axis in axes)
