from libc.stddef cimport ptrdiff_t


cdef extern from "gabor.h" nogil:
    enum:
        GABOR_MAX_RADIUS

    ctypedef struct GaborBank:
        const float* taps
        int radius, orientations

    void (*gabor_filter_row[])(const GaborBank*, const float*, int, int, float*) noexcept
    void (*gabor_filter_columns[])(const GaborBank*, const float* const*, int, float*) noexcept
    void (*gabor_magnitudes[])(const float*, int, int, float*, ptrdiff_t) noexcept


cdef struct GaborScan:
    # One scale of the transform, made a row at a time so that it stays in the first-level cache.
    GaborBank bank
    int width, height  # of the output; the width is rounded up to whole vectors
    int stride, plane_height, next_row, rows_filtered
    ptrdiff_t padded_stride, filtered_stride
    float* padded
    float* filtered
    float* responses


cdef int view_bank(const float[::1] taps, int orientations, GaborBank* bank) except -1

cdef size_t scan_scratch_size(
    const GaborBank* bank, int width, int height, int stride
) noexcept nogil

cdef void start_scan(
    GaborScan* scan, const GaborBank* bank, const float* plane, ptrdiff_t plane_stride,
    int width, int height, int stride, float* scratch,
) noexcept nogil

cdef const float* next_responses(GaborScan* scan) noexcept nogil
