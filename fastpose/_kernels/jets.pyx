"""From a crop to its lattice of Gabor jets, and from that to pooled features and sampled jets."""

cimport cython
from libc.math cimport sqrtf
from libc.stdlib cimport free

from .cpu cimport LANES, allocate_aligned, target, whole_vectors
from .gabor cimport (
    GaborScan,
    gabor_magnitudes,
    next_responses,
    scan_scratch_size,
    start_scan,
    view_bank,
)
from .layers cimport quantise_row
from .resample cimport Region, resample, view_pixels

import numpy as np

cdef float FEATURE_LEVEL = 50  # the root mean square of each scale's bytes
cdef float CONTRAST_FLOOR = 0.15  # of the mean length: weaker jets are not raised to full strength
cdef float BLANK_LENGTH = 5e-4  # a flat crop's jets are rounding noise, far shorter than this

LATTICE_STRIDE = STRIDE
FEATURE_COUNT = FEATURES
JET_SIZE = JET_BYTES
PACKED_LENGTH = JET_LENGTH


@cython.final
cdef class Batch:
    """Views of uint8 crops, and scratch floats to work on them without the GIL."""

    def __cinit__(self, crops, size_t scratch_size):
        self.crops = list(crops)
        self.count = len(self.crops)
        self.scratch = <float*>allocate_aligned(
            scratch_size * sizeof(float) + self.count * sizeof(Pixels), &self.memory
        )
        if self.memory == NULL:
            raise MemoryError()
        self.images = <Pixels*>(self.scratch + scratch_size)
        for i in range(self.count):
            view_pixels(self.crops[i], self.images + <Py_ssize_t>i)

    def __dealloc__(self):
        free(self.memory)


cdef struct Transform:
    const float* data
    int channels, rows, columns
    ptrdiff_t channel_step, row_step


cdef void sample_jet(const Transform* transform, double x, double y, float* out) noexcept nogil:
    """Interpolate bilinearly. A point outside takes the nearest edge, and NaN the first."""
    x = min(x, transform.columns - 1.0) if x > 0 else 0
    y = min(y, transform.rows - 1.0) if y > 0 else 0
    cdef int left = <int>x, top = <int>y
    cdef float across = x - left, down = y - top
    cdef const float* corners[4]
    corners[0] = transform.data + top * transform.row_step + left
    corners[1] = corners[0] + (across > 0)
    corners[2] = corners[0] + (down > 0) * transform.row_step
    corners[3] = corners[2] + (across > 0)
    cdef float[4] weights = [
        (1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down
    ]
    blend_corners[target](corners, weights, transform.channels, transform.channel_step, out)


def sample(const float[:, :, :] magnitudes, const double[:, ::1] points, float[:, ::1] out):
    """Fill `out` (points, channels) from (channels, rows, columns), whose rows are contiguous."""
    cdef Transform transform = Transform(
        &magnitudes[0, 0, 0], magnitudes.shape[0], magnitudes.shape[1], magnitudes.shape[2],
        magnitudes.strides[0] // 4, magnitudes.strides[1] // 4,
    )
    if abs(transform.channel_step) >= (1 << 31) // LANES:
        raise ValueError("the transform is past the limit of 134 million values a channel")
    cdef Py_ssize_t i
    with nogil:
        for i in range(points.shape[0]):
            sample_jet(&transform, points[i, 0], points[i, 1], &out[i, 0])


def _tents(int count, int cells):
    """Weights, (cells, count), that fall from each cell's centre to its neighbours' centres."""
    reach = count / <double>cells
    centres = (np.arange(cells)[:, None] + 0.5) * reach - 0.5
    weights = np.maximum(0, 1 - np.abs(np.arange(count) - centres) / reach)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


cdef void weigh_under_tent(
    const float* weights, int count, const float* rows, ptrdiff_t stride, int width, float* out
) noexcept nogil:
    cdef int first = 0
    while weights[first] == 0:
        first += 1
    while weights[count - 1] == 0:
        count -= 1
    weigh_rows[target](weights + first, count - first, rows + first * stride, stride, width, out)


cdef class Describer:
    """Resizes crops to (height, width) and filters them with five banks of eight orientations."""

    def __cinit__(self, int height, int width, taps):
        if not 16 <= min(height, width) <= max(height, width) <= 256:
            raise ValueError(f"shape must have sides of 16 to 256 pixels, not {(height, width)}")
        self.height, self.width, self.taps = height, width, tuple(taps)
        self.rows, self.columns = (height + STRIDE - 1) // STRIDE, (width + STRIDE - 1) // STRIDE
        self.padded_columns = whole_vectors(self.columns)
        self.row_weights = _tents(self.rows, CELL_ROWS)
        self.column_weights = _tents(self.columns, CELL_COLUMNS)
        self.magnitudes_size = self.rows * JET_BYTES * self.padded_columns
        self.scratch_size = 2 * CELL_ROWS * ORIENTATIONS * self.padded_columns
        cdef int scale
        for scale in range(SCALES):
            view_bank(self.taps[scale], ORIENTATIONS, &self.banks[scale])
            self.scratch_size = max(
                self.scratch_size,
                whole_vectors(height * width)
                + scan_scratch_size(&self.banks[scale], width, height, STRIDE),
            )

    cdef int transform(
        self, const Pixels* image, float* magnitudes, float* scratch
    ) except -1 nogil:
        """Write magnitudes as [row][scale][orientation][padded column]."""
        cdef GaborScan scan
        cdef int scale, row, width = self.padded_columns
        resample(
            image, Region(0, 0, image.width, image.height), scratch, self.width, self.width,
            self.height,
        )
        for scale in range(SCALES):
            start_scan(
                &scan, &self.banks[scale], scratch, self.width, self.width, self.height, STRIDE,
                scratch + whole_vectors(self.height * self.width),
            )
            for row in range(self.rows):
                gabor_magnitudes[target](
                    next_responses(&scan), ORIENTATIONS, width,
                    magnitudes + (row * SCALES + scale) * ORIENTATIONS * width, width,
                )
        return 0

    cdef bint level(self, float* magnitudes, float* lengths) noexcept nogil:
        """Bring the jets to nearly one length, to even the light. False if the crop is blank."""
        cdef int row, x, width = self.padded_columns
        cdef float mean = 0
        for row in range(self.rows):
            measure_jets[target](magnitudes + row * JET_BYTES * width, width, lengths + row * width)
            for x in range(self.columns):
                mean += lengths[row * width + x]
        mean /= self.rows * self.columns
        for row in range(self.rows):
            level_jets[target](
                magnitudes + row * JET_BYTES * width, width, lengths + row * width,
                CONTRAST_FLOOR * mean,
            )
        return mean > BLANK_LENGTH

    cdef void pool(self, const float* magnitudes, uint8_t* features, float* scratch) noexcept nogil:
        """Write the cells' roots as bytes, [scale][cell column][cell row][orientation]."""
        cdef int band = ORIENTATIONS * self.padded_columns, tall = CELL_ROWS * ORIENTATIONS
        cdef float* turned = scratch + CELL_ROWS * band
        cdef float mean_square
        cdef int scale, cell
        for scale in range(SCALES):
            for cell in range(CELL_ROWS):
                weigh_under_tent(
                    &self.row_weights[cell, 0], self.rows, magnitudes + scale * band,
                    SCALES * band, band, scratch + cell * band,
                )
            transpose_matrix[target](scratch, tall, self.padded_columns, turned)
            for cell in range(CELL_COLUMNS):
                weigh_under_tent(
                    &self.column_weights[cell, 0], self.columns, turned, tall, tall,
                    scratch + cell * tall,
                )
            mean_square = average_values[target](scratch, SCALE_FEATURES)
            quantise_row[target](
                scratch, SCALE_FEATURES, True, FEATURE_LEVEL / sqrtf(mean_square + 1e-12), 0,
                features + scale * SCALE_FEATURES,
            )

    def describe(self, crops, const double[:, :, ::1] nodes):
        """Each crop's features, its jets at `nodes` (lattice units), and whether it is blank."""
        cdef Batch batch = Batch(crops, self.magnitudes_size + self.scratch_size)
        if nodes.shape[0] != batch.count or nodes.shape[2] != 2:
            raise ValueError("nodes must have shape (crops, nodes, 2)")
        results = (
            np.empty((batch.count, FEATURES), np.uint8),
            np.empty((batch.count, nodes.shape[1], JET_BYTES), np.float32),
            np.empty(batch.count, bool),
        )
        cdef uint8_t[:, ::1] features = results[0]
        cdef float[:, :, ::1] jets = results[1]
        cdef uint8_t[::1] blank = results[2].view(np.uint8)
        cdef float* scratch = batch.scratch + self.magnitudes_size
        cdef Transform lattice = Transform(
            batch.scratch, JET_BYTES, self.rows, self.columns, self.padded_columns,
            JET_BYTES * self.padded_columns,
        )
        cdef Py_ssize_t i, node
        with nogil:
            for i in range(batch.count):
                self.transform(batch.images + i, batch.scratch, scratch)
                blank[i] = not self.level(batch.scratch, scratch)
                self.pool(batch.scratch, &features[i, 0], scratch)
                for node in range(nodes.shape[1]):
                    sample_jet(&lattice, nodes[i, node, 0], nodes[i, node, 1], &jets[i, node, 0])
        return results
