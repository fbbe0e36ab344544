from libc.stdint cimport int8_t, int32_t, uint8_t

from .layers cimport Weights


cdef class ByteLayers:
    cdef const int8_t[:, ::1] weights
    cdef const float[:, ::1] scales, biases
    cdef int parts, inputs, outputs

    cdef Weights layer(self, int part) noexcept nogil


cdef class Embedding:
    cdef ByteLayers reduction, basis
    cdef const float[::1] rates
    cdef int parts, reduced_size, size

    cdef float embed(self, const uint8_t* features, float* reduced, float* out) noexcept nogil


cdef class Prototypes:
    cdef const float[:, :, :, ::1] projections, prototypes
    cdef const int32_t[::1] ends
    cdef const float[:, :, ::1] centres
    cdef const float[:, :, :, ::1] lengths
    cdef bint angular
    cdef int sets, parts, inputs, dimensions, bands, width
    cdef size_t scratch_size  # floats

    cdef int nearest(
        self, int which, int count, const float* inputs, const float* weights, float* distances,
        float* scratch,
    ) noexcept nogil
