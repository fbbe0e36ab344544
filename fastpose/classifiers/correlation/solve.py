"""The closed form of the filters, and their calibration, from the training sums."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastpose.classifiers.correlation.fourier import spectra_of, wrapped_offsets
from fastpose.classifiers.correlation.settings import Settings
from fastpose.classifiers.correlation.sums import Sums, power_of

# Keeps a frequency that no crop has from dividing by zero, as a share of the mean denominator.
_FLOOR = 1e-7
_LEAST_VARIANCE = 0.01  # as a share of the power
# The share of a mean's sampling noise to shrink away. All of it lets rare classes take too much.
_SHRINKAGE = 0.2
# Frequencies and channels are not independent, so scores vary this much more than if they were.
_DEPENDENCE = 20


class Solution(NamedTuple):
    filters: NDArray[np.complex64]  # (K, channels, height, bins); they multiply spectra as they are
    biases: NDArray[np.float64]  # (K,) to subtract from the peaks
    temperature: float  # the difference in score that makes one class e times as likely


def solve(sums: Sums, settings: Settings) -> Solution:
    """Minimise the paper's equation 4 for each class.

    Channels share one denominator. Calibrated, every class has the same power, the variation about
    the class means, and its bias is half of its own mean response at the origin. The highest score
    is then the nearest class mean, whatever the classes' sizes.
    """
    stored = sums.arrays()
    spectra, power = stored["spectra"], stored["power"].astype(float)
    if settings.calibrate:
        spectra, variation = _means_and_variation(spectra, power, sums.counts)
        power = np.broadcast_to(variation, power.shape)

    channels, height, width = settings.planes_shape
    down = 2 * np.pi * wrapped_offsets(height)[:, None] / height
    across = 2 * np.pi * np.arange(width // 2 + 1) / width
    roughness = 1 + settings.lambda2 * (down**2 + across**2)
    denominator = power * roughness + settings.lambda1 * (power.sum(axis=0) - power)
    weights = spectra_of(target_plane(settings)).real / (
        denominator + _FLOOR * (denominator.mean() or 1)
    )
    weights[:, 0, 0] = 0  # the planes have no mean, so this bin holds only rounding
    filters = spectra.conj() * weights[:, None].astype(np.float32)

    own_peaks = _at_origin(weights * power_of(spectra), width)
    biases = own_peaks / 2 if settings.calibrate else np.zeros_like(own_peaks)
    gain = (weights * power).mean(axis=0)
    noise = _at_origin(gain**2, width) / max(float(_at_origin(gain, width)), 1e-30)
    return Solution(filters, biases, float(_DEPENDENCE * noise / (channels * height * width)) or 1)


def target_plane(settings: Settings) -> NDArray[np.float64]:
    """The response wanted from a crop of the right class: a peak of height 1 at index (0, 0)."""
    height, width = settings.shape
    squares = wrapped_offsets(height)[:, None] ** 2 + wrapped_offsets(width) ** 2
    return np.exp(-squares / (2 * max(settings.sigma, 1e-3) ** 2))


def _means_and_variation(
    spectra: NDArray[Any], power: NDArray[Any], class_sizes: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each class's mean spectrum, and the power of a crop's departure from its class's."""
    counts = class_sizes[:, None, None].astype(float)
    total, classes = counts.sum(), len(counts)
    means = spectra * (1 / counts[:, None]).astype(np.float32)
    scatter = np.maximum(power - counts * power_of(means), 0).sum(axis=0)
    within = scatter / max(total - classes, 1)

    # Pull each mean towards the common one at the frequencies where it is mostly noise, or a class
    # of few crops would be penalised for that noise.
    common = spectra.sum(axis=0) / np.float32(total)
    departures = means - common
    between = ((counts * power_of(departures)).sum(axis=0) - within * (classes - 1)) / total
    between = np.maximum(between, within / 100) + 1e-30
    trust = between / (between + _SHRINKAGE * within / counts)

    # Single crops, or copies of them, show no variation: their power stands in.
    stand_in = power.sum(axis=0) / total * max(1 / (total - classes + 1), _LEAST_VARIANCE)
    return common + departures * trust[:, None].astype(np.float32), within + stand_in


def _at_origin(spectra: NDArray[Any], width: int) -> NDArray[np.float64]:
    """The inverse transform of real half spectra at (0, 0). Most columns stand for two."""
    columns = np.arange(spectra.shape[-1])
    return spectra.mean(axis=-2) @ np.where(2 * columns % width == 0, 1, 2) / width
