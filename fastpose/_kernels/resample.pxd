from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t


cdef extern from "resample.h" nogil:
    ctypedef struct Pixels:
        const uint8_t* data
        int width, height, channels
        ptrdiff_t row_stride, pixel_stride, channel_stride

    ctypedef struct Span:
        int first, count
        float head, middle, tail

    void (*blend_rows[])(const Pixels*, const Span*, int, int, int, float*, ptrdiff_t) noexcept
    void (*blend_columns[])(
        const float*, ptrdiff_t, int, const Span*, int, int, float*, float*, ptrdiff_t
    ) noexcept
    void (*warp_plane[])(const float*, int, const float*, float*, int) noexcept
    void (*halve_plane[])(const float*, int, float*) noexcept
    void (*standardise_plane[])(float*, int, float) noexcept


cdef struct Region:
    # Pixel i covers [i, i + 1), so a whole image is 0, 0, width, height.
    double left, top, right, bottom


cdef int view_pixels(object array, Pixels* image) except -1

cdef int resample(
    const Pixels* image, Region region, float* out, ptrdiff_t out_stride, int width, int height
) except -1 nogil

cdef int resample_sparsely(
    const Pixels* image, Region region, float* out, ptrdiff_t out_stride, int width, int height
) except -1 nogil
