from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int8_t, uint8_t


cdef extern from "layers.h" nogil:
    ctypedef struct Weights:
        const int8_t* weights
        const float* scales
        const float* biases
        int outputs, runs, run_bytes

    ctypedef struct Windows:
        int columns, rows
        ptrdiff_t run_step, column_step, row_step, out_column_step, out_row_step

    ctypedef struct Map:
        uint8_t* data
        int width, height, channels
        ptrdiff_t row_stride

    void (*apply_hidden_layer[])(const Weights*, const uint8_t*, const Windows*, uint8_t*) noexcept
    void (*apply_output_layer[])(const Weights*, const uint8_t*, const Windows*, float*) noexcept
    void (*quantise_row[])(const float*, int, int, float, float, uint8_t*) noexcept
    void (*sample_map[])(const Map*, const float*, int, uint8_t*, ptrdiff_t) noexcept


cdef Weights load_layer(object file, str name, tuple shape, list keep) except *

cdef Map bordered_map(
    uint8_t* memory, int width, int height, int channels, const uint8_t* blank
) noexcept nogil

cdef void convolve(
    const Weights* layer, const Map* source, int stride, const Map* result, int first_channel
) noexcept nogil

cdef void dense(const Weights* layer, const uint8_t* inputs, uint8_t* outputs) noexcept nogil

cdef void dense_apart(
    const Weights* layer, int count, const uint8_t* inputs, uint8_t* outputs
) noexcept nogil

cdef void read_out(
    const Weights* layer, const uint8_t* inputs, int count, float* outputs
) noexcept nogil
