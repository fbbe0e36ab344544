"""All that training keeps: for each class, sums over its crops."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastpose.classifiers.correlation.fourier import borrow
from fastpose.classifiers.correlation.settings import Settings
from fastpose.classifiers.correlation.spectra import batch_size, transform_crops
from fastpose.classifiers.crops import Crops
from fastpose.io.model_file import ModelFile

_MOST_BYTES = 1 << 30
_LARGEST_COUNT = 1 << 53


@dataclass(frozen=True)
class Sums:
    """Sums for K classes. Power is also summed over the channels."""

    counts: NDArray[np.int64]  # (K,)
    spectra: NDArray[np.complex128]  # (K, channels, height, width // 2 + 1)
    power: NDArray[np.float64]  # (K, height, width // 2 + 1)

    @classmethod
    def zeros(cls, classes: int, settings: Settings) -> Self:
        shape = (classes, *settings.spectra_shape)
        if 16 * np.prod(shape) > _MOST_BYTES:
            raise ValueError(
                f"{classes} classes of shape {settings.shape} need over {_MOST_BYTES >> 30} GB: "
                "choose a larger step or a smaller shape"
            )
        return cls(
            np.zeros(classes, np.int64), np.zeros(shape, complex), np.zeros((classes, *shape[2:]))
        )

    def add_crops(self, crops: Crops, classes: NDArray[np.intp], settings: Settings) -> None:
        """Add each crop to the class whose index is given."""
        size = batch_size(len(crops), settings)
        with borrow((size, *settings.planes_shape)) as forward:
            for start in range(0, len(crops), size):
                transform_crops(crops[start : start + size], start, settings, forward)
                power = power_of(forward.spectra)
                for row, index in enumerate(classes[start : start + size]):
                    self.spectra[index] += forward.spectra[row]
                    self.power[index] += power[row]
        np.add.at(self.counts, classes, 1)

    def add_sums(self, other: "Sums", classes: NDArray[np.intp]) -> None:
        """Add each of another's classes to the class whose index is given."""
        for source, index in enumerate(classes):
            self.counts[index] += other.counts[source]
            self.spectra[index] += other.spectra[source]
            self.power[index] += other.power[source]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The sums as a file holds them. Filters are solved from these, so saving changes none."""
        return {
            "counts": self.counts,
            "spectra": self.spectra.astype(np.complex64),
            "power": self.power.astype(np.float32),
        }

    @classmethod
    def from_file(cls, model_file: ModelFile, classes: int, settings: Settings) -> Self:
        shape = (classes, *settings.spectra_shape)
        counts = model_file.array("counts", np.int64, (classes,))
        spectra = model_file.array("spectra", np.complex64, shape).astype(complex)
        power = model_file.array("power", np.float32, (classes, *shape[2:])).astype(float)
        if counts.min() < 1 or counts.max() > _LARGEST_COUNT:
            raise model_file.damaged("a class's count of crops is impossible")
        # Planes have unit variance, which bounds the power of any one frequency.
        most = 1.01 * counts[:, None, None] * shape[1] * np.prod(settings.shape, dtype=float) ** 2
        if (power < 0).any() or (power > most).any():
            raise model_file.damaged("its power is impossible")
        # The power of a sum of n spectra is at most n times the sum of their powers.
        if (power_of(spectra) > 1.01 * counts[:, None, None] * power + 1e-6).any():
            raise model_file.damaged("its spectra and their power disagree")
        return cls(counts, spectra, power)


def power_of(spectra: NDArray[Any]) -> NDArray[Any]:
    """The squared magnitudes of (N, channels, height, bins) spectra, summed over the channels."""
    parts = spectra.view(spectra.real.dtype)
    squares = np.einsum("nchw,nchw->nhw", parts, parts)
    return squares[..., ::2] + squares[..., 1::2]
