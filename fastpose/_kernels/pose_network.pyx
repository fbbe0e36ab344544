"""The pose model on one crop: a Gabor transform, a coarse read-out, and fine ones at the nodes."""

from libc.string cimport memset

from .cpu cimport target
from .gabor cimport GaborScan, next_responses, scan_scratch_size, start_scan, view_bank
from .layers cimport (
    Map, bordered_map, convolve, dense, dense_apart, load_layer, quantise_row, read_out, sample_map,
)
from .resample cimport halve_plane, standardise_plane


cdef extern from "pose_network.h" nogil:
    enum:
        JET_BYTES

    void (*pack_magnitudes[])(const float*, int, float, int32_t*) noexcept
    void (*pack_whole_jets[])(const float*, int, float, const int32_t*, uint8_t*, int) noexcept


cdef float CONTRAST_FLOOR = 0.03  # keeps the jets of flat skin from being all noise

# Past the crop's edge, each channel holds the byte that training took as its zero.
cdef uint8_t[64] BLANK_CELL = [32] * 8 + [64] * 17 + [0] * 39
cdef uint8_t[64] ZEROS = [0] * 64


cdef class PoseNetwork:
    """The weights, which never change: threads share them and bring their own workspace."""

    def __cinit__(self, file, taps):
        cdef Workspace* work = NULL
        cdef Refinement* fine
        cdef int stage
        keep = self.arrays = [taps]
        view_bank(taps, 8, &self.bank)
        if scan_scratch_size(&self.bank, SIDE, SIDE, 2) * sizeof(float) > sizeof(work.gabor):
            raise ValueError("the Gabor taps are too long for the pose model")

        self.cells = load_layer(file, "cells", (32, 2, 2, JET_BYTES), keep)
        self.lattice = load_layer(file, "lattice", (64, 3, 3, 64), keep)
        self.summary = load_layer(file, "summary", (64, 3, 3, 64), keep)
        self.hidden = load_layer(file, "hidden", (HIDDEN, sizeof(work.summary)), keep)
        self.read = load_layer(file, "read", (OUTPUTS, HIDDEN), keep)
        features = NODES * NODE_WIDTH
        for stage in range(STAGES):
            fine, name = &self.fine[stage], f"fine.{stage}"
            fine.nodes = load_layer(file, f"{name}.nodes", (features, NODE_CHANNELS), keep)
            fine.mix = load_layer(file, f"{name}.mix", (HIDDEN, features + HIDDEN + OUTPUTS), keep)
            fine.hidden = load_layer(file, f"{name}.hidden", (HIDDEN, HIDDEN), keep)
            fine.read = load_layer(file, f"{name}.read", (OUTPUTS, HIDDEN), keep)

    cdef void run(self, Workspace* work) noexcept nogil:
        """From the grey levels in `work.crop` to `work.estimate` and `work.hidden`."""
        cdef Map jets = Map(&work.jets[0], 32, 32, JET_BYTES, 32 * JET_BYTES)
        cdef Map cells = bordered_map(work.cells, 16, 16, 64, BLANK_CELL)
        cdef Map lattice = bordered_map(work.lattice, 8, 8, 64, ZEROS)
        cdef Map summary = Map(&work.summary[0], 4, 4, 64, 4 * 64)
        self.make_jets(work, cells.data, cells.row_stride)

        convolve(&self.cells, &jets, 2, &cells, JET_BYTES)
        convolve(&self.lattice, &cells, 2, &lattice, 0)
        convolve(&self.summary, &lattice, 2, &summary, 0)
        dense(&self.hidden, work.summary, work.hidden)
        read_out(&self.read, work.hidden, 1, work.estimate)

        cdef const float* nodes = &work.estimate[POSITIONS]
        cdef float change[OUTPUTS]
        cdef int stage, i
        for stage in range(STAGES):
            sample_map[target](&jets, nodes, NODES, work.at_nodes, NODE_CHANNELS)
            sample_map[target](&cells, nodes, NODES, &work.at_nodes[32], NODE_CHANNELS)
            sample_map[target](&lattice, nodes, NODES, &work.at_nodes[96], NODE_CHANNELS)
            quantise_row[target](work.estimate, OUTPUTS, False, 48, 64, work.known)
            dense_apart(&self.fine[stage].nodes, NODES, work.at_nodes, work.node_features)
            dense(&self.fine[stage].mix, work.node_features, work.mixed)
            dense(&self.fine[stage].hidden, work.mixed, work.hidden)
            read_out(&self.fine[stage].read, work.hidden, 1, change)
            for i in range(OUTPUTS):
                work.estimate[i] += change[i]

    cdef void make_jets(self, Workspace* work, uint8_t* cells, int row_stride) noexcept nogil:
        """Filter the crop, its half and its quarter with the one bank."""
        cdef GaborScan scan
        cdef uint8_t brightness[16 * 16]
        cdef int32_t* extras = work.extras
        cdef int x, y
        standardise_plane[target](work.crop, SIDE * SIDE, 1)
        halve_plane[target](work.crop, SIDE, work.half)
        halve_plane[target](work.half, 32, work.quarter)

        start_scan(&scan, &self.bank, work.crop, SIDE, SIDE, SIDE, 2, work.gabor)
        for y in range(32):
            pack_magnitudes[target](next_responses(&scan), 32, CONTRAST_FLOOR, extras + y * 64)

        start_scan(&scan, &self.bank, work.half, 32, 32, 32, 1, work.gabor)
        for y in range(32):
            pack_whole_jets[target](
                next_responses(&scan), 32, CONTRAST_FLOOR, extras + y * 64,
                &work.jets[y * 32 * JET_BYTES], JET_BYTES,
            )

        quantise_row[target](work.quarter, 16 * 16, False, 22, 64, brightness)
        memset(extras, 0, 32 * sizeof(int32_t))
        start_scan(&scan, &self.bank, work.quarter, 16, 16, 16, 1, work.gabor)
        for y in range(16):
            for x in range(16):
                extras[x] = brightness[y * 16 + x]
            pack_whole_jets[target](
                next_responses(&scan), 16, CONTRAST_FLOOR, extras, cells + y * row_stride, 64
            )
