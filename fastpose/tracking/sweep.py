"""The search for new faces, spread by the clock over many frames."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.tracks import Track, records_of
from ..estimation.estimator import Estimator
from ..estimation.heads import BOX, Doubles
from ..estimation.search import default_min_face
from ..pixels import Pixels

_LONGEST_WAIT = 0.49  # seconds until a newcomer is found
_FACES_PER_BAND = 80  # a band's area, in squares of the smallest face: about 0.3 ms of work


class Sweep:
    """Searches frames of one size, covering all of the picture within half a second."""

    def __init__(self, estimator: Estimator, height: int, width: int, seconds: float) -> None:
        self._estimator, self._seconds, self._due = estimator, seconds, 0.0
        least = estimator.min_face or default_min_face(height, width)
        # Bands overlap by more than a face, so thin ones would only repeat each other's work.
        bands = min(round(height * width / least**2 / _FACES_PER_BAND), int(height / least / 4))
        self._parts = 1 + max(bands, 1) if estimator.detector is None else 1

    def search(
        self, image: NDArray[Any], pixels: Pixels, tracks: list[Track], seconds: float, whole: bool
    ) -> Doubles | None:
        """The records of the faces in the slices that are due, or None if none is."""
        estimator, parts = self._estimator, self._parts
        elapsed, self._seconds, first = seconds - self._seconds, seconds, math.floor(self._due)
        # A slice that falls due waits for the next frame, so slow streams need quicker sweeps.
        self._due += parts * elapsed / max(_LONGEST_WAIT - elapsed, elapsed)
        due = range(first, math.floor(self._due))
        if not (due or whole):
            return None
        if estimator.detector is not None:
            return estimator._find(image)
        known = np.ascontiguousarray(records_of(tracks)[:, BOX])
        if whole or len(due) >= parts:
            return estimator._search(pixels, known)
        return np.concatenate([estimator._search(pixels, known, n % parts, parts) for n in due])
