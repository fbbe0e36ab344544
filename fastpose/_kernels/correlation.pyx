"""Applies a bank of correlation filters to the spectra of a batch of crops."""

from .cpu cimport LANES, target, whole_vectors


cdef extern from "correlation.h" nogil:
    void (*multiply_spectra[])(const float*, int, int, const float*, int, float*) noexcept


def apply_filters(
    const float[:, :, ::1] spectra,
    const float[:, :, :, ::1] filters,
    float[:, :, ::1] products,
    int count,
):
    """Filter the first `count` of (N, channels, 2 * bins) spectra into (N, classes, 2 * bins).

    `filters` is (vectors of bins, classes, channels, 2 * LANES).
    """
    cdef int channels = spectra.shape[1], bins = spectra.shape[2] // 2, classes = products.shape[1]
    cdef int crop
    if not (
        count <= min(spectra.shape[0], products.shape[0])
        and channels in (1, 8)
        and products.shape[2] == spectra.shape[2]
        and filters.shape[0] * LANES == whole_vectors(bins)
        and filters.shape[1] == classes
        and filters.shape[2] == channels
        and filters.shape[3] == 2 * LANES
    ):
        raise ValueError("the filters do not suit these spectra")
    with nogil:
        for crop in range(count):
            multiply_spectra[target](
                &spectra[crop, 0, 0], channels, bins, &filters[0, 0, 0, 0], classes,
                &products[crop, 0, 0],
            )
