"""The detector's network, run on each octave of an image. It proposes; the pose model verifies."""

from libc.math cimport ceil, exp
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from .cpu cimport allocate_aligned, target, whole_vectors
from .layers cimport Map, Weights, bordered_map, convolve, load_layer, quantise_row, read_out
from .resample cimport Pixels, Region, resample_sparsely, view_pixels

import numpy as np

cdef enum:
    LAYERS = 7
    CELL = 8  # pixels between outputs
    OUTPUTS = 16  # a cell's logit, x, y, log size and roll, padded to a vector
    STRIP = 48  # rows resampled at a time, so that their floats stay in the cache

SHAPES = [
    (16, 4, 4, 1), (32, 3, 3, 16), (32, 3, 3, 32), (64, 3, 3, 32), (64, 3, 3, 64), (96, 1, 1, 64),
    (OUTPUTS, 1, 1, 96),
]
cdef int[LAYERS] STRIDES = [2, 2, 1, 2, 1, 1, 1]
cdef double UNIT_SIZE = 24
cdef uint8_t MID_GREY = 64
cdef uint8_t[96] ZEROS = [0] * 96


cdef class ProposalNetwork:
    cdef list arrays
    cdef Weights layers[LAYERS]

    def __cinit__(self, file):
        self.arrays = []
        for i, shape in enumerate(SHAPES):
            self.layers[i] = load_layer(file, f"layers.{i}", shape, self.arrays)

    def scan(self, pixels, bint is_level, region, double step, double least_logit):
        """Look for faces of about 14 to 38 steps in a region, x1, y1, x2, y2, of an image.

        Returns the level that the network saw, which starts at the region's corner, and rows of
        logit, x, y, size and roll in that level's pixels. `is_level` says that `pixels` is such a
        level, whose values are already compressed.
        """
        cdef Pixels image
        cdef Region covered
        view_pixels(pixels, &image)
        covered.left, covered.top, covered.right, covered.bottom = region
        cdef double columns = ceil((covered.right - covered.left) / step / CELL)
        cdef double rows = ceil((covered.bottom - covered.top) / step / CELL)
        if not (columns >= 1 and rows >= 1 and columns * rows <= 1 << 22):
            raise ValueError("the region to search is empty or too large")
        cdef int width = CELL * <int>columns, height = CELL * <int>rows
        covered.right = covered.left + width * step

        cdef uint8_t[:, ::1] level = np.empty((height + 2, width + 2), np.uint8)
        cdef float[:, :, ::1] cells = np.empty((<int>rows, <int>columns, OUTPUTS), np.float32)
        cdef Map plane = bordered_map(&level[0, 0], width, height, 1, &MID_GREY)
        with nogil:
            fill_level(&image, is_level, covered, step, &plane)
            self.run(plane, &cells[0, 0, 0])
        return level.base[1:height + 1, 1:width + 1], peaks(cells, least_logit)

    cdef int run(self, Map source, float* cells) except -1 nogil:
        # The layers take turns in two buffers; the first layer's map is the largest.
        cdef size_t size = <size_t>(source.width // 2 + 8) * (source.height // 2 + 8) * 16
        cdef void* memory
        cdef uint8_t* buffers = <uint8_t*>allocate_aligned(2 * size, &memory)
        if memory == NULL:
            raise MemoryError()
        cdef Map result
        cdef int i, y
        for i in range(LAYERS - 1):
            result = bordered_map(
                buffers + i % 2 * size, source.width // STRIDES[i], source.height // STRIDES[i],
                self.layers[i].outputs, ZEROS,
            )
            convolve(&self.layers[i], &source, STRIDES[i], &result, 0)
            source = result
        for y in range(source.height):
            read_out(
                &self.layers[LAYERS - 1], source.data + y * source.row_stride, source.width,
                cells + <size_t>y * source.width * OUTPUTS,
            )
        free(memory)
        return 0


cdef int fill_level(
    const Pixels* image, bint is_level, Region region, double step, const Map* plane
) except -1 nogil:
    """Resample to seven bits, by a square root that keeps the detail in shadows."""
    cdef Py_ssize_t stride = whole_vectors(plane.width)
    cdef void* memory
    cdef float* strip = <float*>allocate_aligned((STRIP + 1) * stride * sizeof(float), &memory)
    if memory == NULL:
        raise MemoryError()
    cdef uint8_t* quantised = <uint8_t*>(strip + STRIP * stride)
    cdef float gain = 1 if is_level else 127 / 255**0.5
    cdef double top = region.top
    cdef int first = 0, rows, y
    region.right = region.left + stride * step  # whole vectors are quicker than a ragged end
    try:
        while first < plane.height:
            rows = min(<int>STRIP, plane.height - first)
            region.top, region.bottom = top + first * step, top + (first + rows) * step
            resample_sparsely(image, region, strip, stride, stride, rows)
            for y in range(rows):
                quantise_row[target](strip + y * stride, stride, not is_level, gain, 0, quantised)
                memcpy(plane.data + (first + y) * plane.row_stride, quantised, plane.width)
            first += rows
    finally:
        free(memory)
    return 0


cdef list peaks(const float[:, :, ::1] cells, double least_logit):
    cdef list found = []
    cdef Py_ssize_t rows = cells.shape[0], columns = cells.shape[1], x, y, i, j
    cdef const float* cell
    cdef bint is_peak
    for y in range(rows):
        for x in range(columns):
            cell = &cells[y, x, 0]
            if not cell[0] >= least_logit:
                continue
            is_peak = True
            for j in range(max(y - 1, 0), min(y + 2, rows)):
                for i in range(max(x - 1, 0), min(x + 2, columns)):
                    is_peak &= cells[j, i, 0] <= cell[0]
            if is_peak:
                # Each layer of stride 2 centres its outputs on even inputs: the first lies at 1.
                found.append((
                    cell[0], 1 + CELL * (x + cell[1]), 1 + CELL * (y + cell[2]),
                    UNIT_SIZE * exp(min(cell[3], 2.0)), cell[4],
                ))
    return found
