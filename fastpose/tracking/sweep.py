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

SWEEP_SECONDS = 0.42  # with the wait for a frame, a newcomer is found within half a second

_FACES_PER_BAND = 80  # a band's area, in squares of the smallest face: about 0.3 ms of work


class Sweep:
    """Searches frames of one size, covering all of the picture every `SWEEP_SECONDS`."""

    def __init__(self, estimator: Estimator, height: int, width: int, seconds: float) -> None:
        self._estimator, self._start, self._done = estimator, seconds, 0
        least = estimator.min_face or default_min_face(height, width)
        # Bands overlap by more than a face, so thin ones would only repeat each other's work.
        bands = min(round(height * width / least**2 / _FACES_PER_BAND), int(height / least / 4))
        self._parts = 1 + max(bands, 1) if estimator.detector is None else 1

    def search(
        self, image: NDArray[Any], pixels: Pixels, tracks: list[Track], seconds: float, whole: bool
    ) -> Doubles | None:
        """The records of the faces in the slices that are due, or None if none is."""
        estimator, parts = self._estimator, self._parts
        first, self._done = self._done, math.floor((seconds - self._start) * parts / SWEEP_SECONDS)
        if first == self._done and not whole:
            return None
        if estimator.detector is not None:
            records = estimator._find(image)
            # These keep the detector's boxes, and a track needs the graph's own.
            return estimator._model.follow(pixels, estimator._lens(pixels), records)
        known = np.ascontiguousarray(records_of(tracks)[:, BOX])
        if whole or self._done - first >= parts:
            return estimator._search(pixels, known)
        due = range(first, self._done)
        return np.concatenate([estimator._search(pixels, known, n % parts, parts) for n in due])
