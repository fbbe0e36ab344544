"""Turning evidence into probabilities and angles, with weights learnt from held-out crops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

_PRIOR_DISTANCE_WEIGHT = 10.0  # shared between the bands; the prototypes' variance is 1
_PRIOR_DEVIATION = 20.0  # holds the weights finite when no held-out crop is wrong
_SHARPNESSES = (1, 0.5, 0.7, 1.5, 2, 3, 5, 8)


def probabilities(scores: NDArray[Any], sharpness: float = 1) -> NDArray[np.float64]:
    """Of scores whose largest in each row is 0."""
    odds = np.exp(sharpness * scores, dtype=np.float64)
    return odds / odds.sum(axis=1, keepdims=True)


def prior_weights(bands: int, stage_2: float = 0) -> NDArray[np.float32]:
    return np.array([_PRIOR_DISTANCE_WEIGHT / bands] * bands + [stage_2], np.float32)


def fit_weights(
    evidence: Sequence[NDArray[np.float32]],
    truths: Sequence[NDArray[np.intp]],
    prior: NDArray[np.float32],
) -> NDArray[np.float32]:
    """The weights, none negative, under which the folds' true classes are likeliest.

    Each fold's evidence is (crops, weights, classes). A weight with a prior above 0 for stage 2,
    the last, stays above 0.
    """
    # Similarities differ far less than distances do: measure both in a like unit.
    units = np.ones(len(prior))
    units[-1] = max([1e-4] + [np.abs(fold[:, -1]).mean() for fold in evidence])
    folds = [fold / units[:, None] for fold in evidence]
    start = prior * units

    def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slope = (weights - start) / _PRIOR_DEVIATION**2
        total = slope @ (weights - start) / 2
        for fold, truth in zip(folds, truths, strict=True):
            rows, logs = np.arange(len(truth)), log_softmax(weights @ fold, axis=1)
            total -= logs[rows, truth].sum()
            slope += np.einsum("nc,nwc->w", np.exp(logs), fold) - fold[rows, :, truth].sum(axis=0)
        return float(total), slope

    # A trace of every distance remains, so that stage 1 always has an order.
    bounds = [(1e-3, None)] * (len(prior) - 1) + [(start[-1] / 100, None)]
    return (minimize(cost, start, jac=True, bounds=bounds).x / units).astype(np.float32)


def choose_sharpness(
    scores: Sequence[NDArray[np.float32]],
    class_angles: Sequence[NDArray[np.float64]],
    true_angles: Sequence[NDArray[np.float64]],
) -> float:
    """The power of the probabilities whose mean angles have the least absolute error."""

    def error(sharpness: float) -> float:
        return sum(
            np.abs(probabilities(fold, sharpness) @ angles - truth).sum()
            for fold, angles, truth in zip(scores, class_angles, true_angles, strict=True)
        )

    return min(_SHARPNESSES, key=error)
