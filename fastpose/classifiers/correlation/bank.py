"""Trained filters, laid out for the kernels, and the rules that read their responses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastpose._kernels.correlation import apply_filters
from fastpose._kernels.memory import LANES, aligned_copy, whole_vectors
from fastpose.classifiers.correlation.fourier import borrow, planes_of, wrapped_offsets
from fastpose.classifiers.correlation.settings import Settings
from fastpose.classifiers.correlation.solve import solve
from fastpose.classifiers.correlation.spectra import batch_size, transform_crops
from fastpose.classifiers.correlation.sums import Sums
from fastpose.classifiers.crops import Crops
from fastpose.parallel import run_in_chunks

_PEAK_RADIUS = 2  # the sidelobe is all of a plane but the 5 x 5 pixels round its peak
_PSR_TEMPERATURE = 0.25
_PLANES_PER_THREAD = 2000

Reader = Callable[[NDArray[np.float32]], NDArray[Any]]


class FilterBank:
    """One filter a class. It never changes, so threads share it. Planes have (0, 0) as origin."""

    def __init__(self, sums: Sums, settings: Settings) -> None:
        self.sums, self.settings = sums, settings
        filters, self._biases, temperature = solve(sums, settings)
        self.temperature = _PSR_TEMPERATURE if settings.decision == "psr" else temperature
        self._classes = len(filters)
        _, height, width = settings.planes_shape
        self._filters = filters
        self._packed = _pack(filters / np.float32(height * width))

        down, across = np.meshgrid(wrapped_offsets(height), wrapped_offsets(width), indexing="ij")
        self._offsets = np.stack([across.ravel(), down.ravel()], axis=1)
        reach = 0 if settings.decision == "origin" else settings.max_shift
        self._searched = None if reach is None else np.flatnonzero(np.hypot(down, across) <= reach)

    def __reduce__(self) -> tuple[Any, ...]:
        """Solving again is quick, and gives aligned filters and a smaller pickle."""
        return FilterBank, (self.sums, self.settings)

    def templates(self) -> NDArray[np.float32]:
        """The filters (K, channels, height, width), to be slid over the LBP planes."""
        return planes_of(self._filters.conj(), self.settings.planes_shape[1:])

    def respond(self, crops: Crops, read: Reader, out: NDArray[Any], threads: int | None) -> Any:
        """Fill and return `out` with what `read` makes of each batch's (n, K, h, w) planes."""
        settings = self.settings
        channels, height, width = settings.planes_shape

        def work(start: int, stop: int) -> None:
            size = batch_size(stop - start, settings, self._classes)
            with (
                borrow((size, channels, height, width)) as forward,
                borrow((size, self._classes, height, width), inverse=True) as inverse,
            ):
                for first in range(start, stop, size):
                    count = min(size, stop - first)
                    transform_crops(crops[first : first + count], first, settings, forward)
                    apply_filters(forward.pairs, self._packed, inverse.pairs, count)
                    inverse.execute()
                    out[first : first + count] = read(inverse.planes[:count])

        worth_a_thread = _PLANES_PER_THREAD // (channels + self._classes) + 1
        run_in_chunks(work, len(crops), threads, worth_a_thread)
        return out

    def scores(self, planes: NDArray[np.float32]) -> NDArray[np.float64]:
        """How well each class fits, (n, K)."""
        peaks = self._candidates(planes).max(axis=2)
        if self.settings.decision == "psr":
            return self._peak_to_sidelobe(planes, peaks)
        return peaks - self._biases

    def best_offsets(self, planes: NDArray[np.float32]) -> NDArray[np.intp]:
        """The x and y of the peak of each crop's best class, (n, 2)."""
        return self._peak_offsets(planes)[
            np.arange(len(planes)), self.scores(planes).argmax(axis=1)
        ]

    def _candidates(self, planes: NDArray[np.float32]) -> NDArray[np.float32]:
        flat = planes.reshape(len(planes), self._classes, -1)
        return flat if self._searched is None else flat.take(self._searched, axis=2)

    def _peak_offsets(self, planes: NDArray[np.float32]) -> NDArray[np.intp]:
        best = self._candidates(planes).argmax(axis=2)
        return self._offsets[best if self._searched is None else self._searched[best]]

    def _peak_to_sidelobe(self, planes: NDArray[Any], peaks: NDArray[Any]) -> NDArray[np.float64]:
        _, height, width = self.settings.planes_shape
        across, down = np.moveaxis(self._peak_offsets(planes), 2, 0)
        sidelobe = _far_from(down, height)[..., :, None] | _far_from(across, width)[..., None, :]
        count = sidelobe[0, 0].sum()
        values = np.where(sidelobe, planes, 0).astype(float)
        mean = values.sum(axis=(2, 3)) / count
        variance = np.einsum("nkhw,nkhw->nk", values, values) / count - mean**2
        return (peaks - mean) / np.sqrt(np.maximum(variance, 1e-30))


def _far_from(centres: NDArray[np.intp], size: int) -> NDArray[np.bool_]:
    distances = np.abs(wrapped_offsets(size))[(np.arange(size) - centres[..., None]) % size]
    return distances > min(_PEAK_RADIUS, size // 4)


def _pack(filters: NDArray[np.complex64]) -> NDArray[np.float32]:
    """Lay (K, channels, height, bins) filters out as `apply_filters` reads them."""
    classes, channels, height, bins = filters.shape
    padded = np.zeros((classes, channels, whole_vectors(height * bins)), np.complex64)
    padded[..., : height * bins] = filters.reshape(classes, channels, -1)
    parts = padded.view(np.float32).reshape(classes, channels, -1, LANES, 2)
    return aligned_copy(parts.transpose(2, 0, 1, 4, 3)).reshape(-1, classes, channels, 2 * LANES)
