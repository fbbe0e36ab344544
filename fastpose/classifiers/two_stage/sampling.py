"""Even-handed choices among training rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def take_turns(kinds: NDArray[Any], random: np.random.Generator) -> NDArray[np.intp]:
    """A random order of the rows in which every kind has its n-th turn before any has its next."""
    shuffled = random.permutation(len(kinds))
    by_kind = shuffled[np.argsort(kinds[shuffled], kind="stable")]
    turns = np.empty(len(kinds), np.intp)
    turns[by_kind] = np.arange(len(kinds)) - np.searchsorted(kinds[by_kind], kinds[by_kind])
    return shuffled[np.argsort(turns[shuffled], kind="stable")]


def deal_folds(
    classes: NDArray[np.intp],
    people: NDArray[np.intp] | None,
    count: int,
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """Each crop's fold: by person if there are several, else with each class spread evenly."""
    if people is not None and people.any():
        return people % count
    return np.argsort(np.argsort(classes + random.random(len(classes)))) % count
