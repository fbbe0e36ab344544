"""The int8 layers that the pose model and the detector are made of."""

from libc.string cimport memcpy

from .cpu cimport LANES, target

import numpy as np

from .memory import aligned_copy

cdef Windows ONE_WINDOW = Windows(1, 1, 0, 0, 0, 0, 0)


cdef Weights load_layer(object file, str name, tuple shape, list keep) except *:
    """A model file's layer of (outputs, inputs) or (outputs, side, side, channels) weights.

    The arrays that it points into are added to `keep`.
    """
    outputs = shape[0]
    weights = file.array(f"{name}.weights", np.int8, shape)
    scales = file.array(f"{name}.scales", np.float32, (outputs,))
    biases = file.array(f"{name}.biases", np.float32, (outputs,))
    if weights.min() == -128 or max(abs(scales).max(), abs(biases).max()) > 1e6:
        raise file.damaged(f"the layer {name!r} is out of range")

    words = weights.reshape(outputs // LANES, LANES, -1).view(np.int32)
    cdef const int8_t[::1] packed = aligned_copy(words.transpose(0, 2, 1)).view(np.int8).ravel()
    cdef const float[:, ::1] affine = aligned_copy(np.stack([scales, biases]))
    keep += [packed, affine]
    runs = shape[1] if len(shape) == 4 else 1
    return Weights(
        &packed[0], &affine[0, 0], &affine[1, 0], outputs, runs, weights.size // outputs // runs
    )


cdef Map bordered_map(
    uint8_t* memory, int width, int height, int channels, const uint8_t* blank
) noexcept nogil:
    """A map in (width + 2) x (height + 2) cells of memory, whose outer cells are set to `blank`."""
    cdef ptrdiff_t row_stride = <ptrdiff_t>(width + 2) * channels
    cdef int i
    for i in range(width + 2):
        memcpy(memory + i * channels, blank, channels)
    memcpy(memory + (height + 1) * row_stride, memory, row_stride)
    for i in range(1, height + 2):
        memcpy(memory + i * row_stride - channels, memory, 2 * channels)
    return Map(memory + row_stride + channels, width, height, channels, row_stride)


cdef void convolve(
    const Weights* layer, const Map* source, int stride, const Map* result, int first_channel
) noexcept nogil:
    """Fill channels of `result`. Windows of side 3 and 4 reach into the source's border."""
    cdef Windows windows = Windows(
        result.width, result.height, source.row_stride, stride * source.channels,
        stride * source.row_stride, result.channels, result.row_stride,
    )
    cdef ptrdiff_t overhang = (layer.runs - 1) // 2 * (source.row_stride + source.channels)
    apply_hidden_layer[target](layer, source.data - overhang, &windows, result.data + first_channel)


cdef void dense(const Weights* layer, const uint8_t* inputs, uint8_t* outputs) noexcept nogil:
    apply_hidden_layer[target](layer, inputs, &ONE_WINDOW, outputs)


cdef void dense_apart(
    const Weights* layer, int count, const uint8_t* inputs, uint8_t* outputs
) noexcept nogil:
    """Give each of `count` consecutive inputs its own equal share of the layer's outputs."""
    cdef Weights share = layer[0]
    cdef int i
    share.outputs //= count
    for i in range(count):
        dense(&share, inputs + i * share.run_bytes, outputs + i * share.outputs)
        share.weights += share.outputs * share.run_bytes
        share.scales += share.outputs
        share.biases += share.outputs


cdef void read_out(
    const Weights* layer, const uint8_t* inputs, int count, float* outputs
) noexcept nogil:
    """Apply a last, linear layer to each of `count` consecutive inputs."""
    cdef Windows windows = Windows(count, 1, 0, layer.run_bytes, 0, layer.outputs, 0)
    apply_output_layer[target](layer, inputs, &windows, outputs)
