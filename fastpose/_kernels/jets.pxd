from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t

from .gabor cimport GaborBank
from .resample cimport Pixels


cdef extern from "jets.h" nogil:
    enum:
        JET_WORDS
        JET_BYTES
        JET_LENGTH

    void (*pack_jets[])(const float*, int, int32_t*, ptrdiff_t) noexcept
    void (*blend_corners[])(const float* const*, const float*, int, int, float*) noexcept
    void (*weigh_rows[])(const float*, int, const float*, ptrdiff_t, int, float*) noexcept
    void (*transpose_matrix[])(const float*, int, int, float*) noexcept
    void (*measure_jets[])(const float*, int, float*) noexcept
    void (*level_jets[])(float*, int, const float*, float) noexcept
    float (*average_values[])(const float*, int) noexcept


cdef enum:
    SCALES = 5
    ORIENTATIONS = 8
    STRIDE = 2  # pixels between the jets of the lattice
    CELL_ROWS = 8
    CELL_COLUMNS = 7
    SCALE_FEATURES = CELL_ROWS * CELL_COLUMNS * ORIENTATIONS
    FEATURES = SCALES * SCALE_FEATURES


cdef class Describer:
    cdef readonly int height, width, rows, columns
    cdef int padded_columns
    cdef size_t magnitudes_size, scratch_size  # floats
    cdef GaborBank banks[SCALES]
    cdef object taps
    cdef const float[:, ::1] row_weights, column_weights

    cdef int transform(self, const Pixels* image, float* magnitudes, float* scratch) except -1 nogil
    cdef bint level(self, float* magnitudes, float* lengths) noexcept nogil
    cdef void pool(self, const float* magnitudes, uint8_t* features, float* scratch) noexcept nogil


cdef class Batch:
    cdef Pixels* images
    cdef Py_ssize_t count
    cdef float* scratch
    cdef void* memory
    cdef list crops
