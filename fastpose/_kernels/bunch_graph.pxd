from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int16_t, int32_t, uint8_t


cdef class BunchGraphs:
    cdef const uint8_t[:, :, :, ::1] jets
    cdef const int16_t[:, :, :, ::1] geometries
    cdef const int32_t[::1] members, geometry_counts, node_counts
    cdef const int32_t[:, ::1] visible, joined
    cdef const int32_t[:, :, ::1] windows
    cdef int classes, nodes, rows, columns, search, margin
    cdef float stiffness
    cdef ptrdiff_t stride, window_size
    cdef size_t lattice_size, scratch_size  # words

    cdef void pack(self, const float* magnitudes, int32_t* lattice) noexcept nogil
    cdef float match(
        self, int pose, const int32_t* lattice, float* places, float* scratch
    ) noexcept nogil
