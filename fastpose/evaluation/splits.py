"""Dealing faces into folds."""

import numpy as np


def person_folds(people: np.ndarray, count: int) -> np.ndarray:
    """Each face's fold, with nobody in two folds. There are no more folds than people."""
    return np.unique(people, return_inverse=True)[1] % count


def random_folds(classes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each face's fold, with every class spread evenly over the folds."""
    if len(classes) < 2:
        raise ValueError("a split needs at least two images")
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    folds = np.empty(len(classes), int)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % count
    return folds
